"""The room's furniture. Each function returns an array of solids."""

import numpy as np

from rendering import finishes as f
from rendering.solids import ARCADE, BOX, DRUM, GLAZING, GROUP, LEAF, SOLID

WALL, SAGE, OAK, WALNUT = (
    (0.82, 0.8, 0.76),
    (0.3, 0.42, 0.38),
    (0.46, 0.26, 0.12),
    (0.2, 0.09, 0.04),
)
IRON, BRASS, LINEN = (0.03, 0.035, 0.04), (0.6, 0.4, 0.12), (0.72, 0.66, 0.56)


def furnish(time: float) -> np.ndarray:
    """Return the whole scene, `time` frames after the middle one."""
    rng = np.random.default_rng(4)
    parts = [_shell(), _balcony(), _sofa(), _table(), _lamp(), _tree(rng), _ball(time)]
    return np.concatenate(parts)


def _solid(centre, half, colour=IRON, kind=BOX, **fields) -> np.ndarray:
    solid = np.zeros(1, SOLID)
    for name, value in dict(fields, centre=centre, half=half, colour=colour, kind=kind).items():
        solid[name] = value
    return solid


def _box(x, y, z, colour=IRON, **fields) -> np.ndarray:
    """Make a solid from its extent along each axis."""
    low, high = np.transpose([x, y, z])
    return _solid((low + high) / 2, (high - low) / 2, colour, **fields)


def _drum(x, y, z, width, colour, **fields) -> np.ndarray:
    return _box((x - width, x + width), y, (z - width, z + width), colour, kind=DRUM, **fields)


def _sphere(centre, radius, colour, **fields) -> np.ndarray:
    return _solid(centre, radius, colour, radius=radius, **fields)


def _group(*parts) -> np.ndarray:
    solids = np.concatenate(parts)
    low, high = solids["centre"] - solids["half"], solids["centre"] + solids["half"]
    bounds = _box(*zip(low.min(0), high.max(0), strict=True), kind=GROUP, count=len(solids))
    return np.concatenate([bounds, solids])


def _shell() -> np.ndarray:
    across, up, deep = (-3.3, 3.3), (0, 3.3), (-1, 5.25)
    return _group(
        _box(across, (-0.1, 0), deep, OAK, finish=f.PLANKS, gloss=0.55),
        _box(across, (3.2, 3.3), deep, (0.82, 0.8, 0.76)),
        _box((-3.3, -3.2), up, deep, WALL),
        _box(across, up, (-1.1, -1), WALL),
        _box((3.2, 3.3), up, deep, SAGE, finish=f.PLASTER),
        _box(across, up, (5, 5.25), WALL, kind=ARCADE, finish=f.PLASTER),
        _box(across, up, (5.16, 5.2), kind=GLAZING),
        _group(*(_box(across, (3.06, 3.2), (z, z + 0.12), OAK) for z in (3.3, 4.1, 4.88))),
        _box((0.35, 2.5), (0, 0.012), (2.1, 4.35), finish=f.RUG),
        _box((3.165, 3.2), (1.3, 2.2), (3.18, 4.42), WALNUT),
        _box((3.16, 3.2), (1.325, 2.175), (3.205, 4.395), finish=f.PRINT),
    )


def _balcony() -> np.ndarray:
    def bars(start: float) -> np.ndarray:
        places = start + 0.16 * np.arange(8)
        return _group(*(_box((x, x + 0.014), (0, 0.85), (6.2, 6.214)) for x in places))

    return _group(
        _box((-3.3, 4.4), (-0.1, 0), (5.25, 6.3), (0.42, 0.3, 0.22)),
        _box((-3.3, 4.4), (0.85, 0.88), (6.18, 6.23)),
        *(bars(start) for start in np.arange(-3.3, 4, 1.28)),
    )


def _sofa() -> np.ndarray:
    def cushion(x, y, z, colour=LINEN, radius=0.07) -> np.ndarray:
        return _box(x, y, z, colour, radius=radius, finish=f.CLOTH)

    seats = [(2.62, 3.44), (3.44, 4.26)]
    return _group(
        cushion((2.28, 3.18), (0.13, 0.3), (2.5, 4.4), radius=0.03),
        *(cushion((2.24, 3.0), (0.29, 0.47), z) for z in seats),
        *(cushion((2.9, 3.18), (0.42, 0.92), z, radius=0.1) for z in seats),
        *(cushion((2.26, 3.18), (0.13, 0.66), (z, z + 0.18)) for z in (2.45, 4.25)),
        cushion((2.74, 2.92), (0.46, 0.85), (3.8, 4.22), f.RUST, 0.09),
        cushion((2.74, 2.92), (0.46, 0.82), (3.36, 3.76), f.OCHRE, 0.09),
        cushion((2.74, 2.92), (0.46, 0.85), (2.7, 3.12), f.NAVY, 0.09),
        *(_drum(x, (0, 0.14), z, 0.025, WALNUT) for x in (2.36, 3.1) for z in (2.55, 4.33)),
    )


def _table() -> np.ndarray:
    x, z, top = 1.35, 3.3, 0.42
    fruit = [(-0.19, 0.06, -0.12), (-0.1, 0.06, -0.15), (-0.13, 0.06, -0.06), (-0.14, 0.125, -0.11)]
    legs = [(0.3 * np.cos(turn), 0.3 * np.sin(turn)) for turn in (0.3, 2.4, 4.5)]
    return _group(
        _drum(x, (top - 0.04, top), z, 0.46, WALNUT, radius=0.015, gloss=0.6),
        *(_drum(x + dx, (0, top - 0.03), z + dz, 0.022, WALNUT) for dx, dz in legs),
        _drum(x - 0.14, (top, top + 0.03), z - 0.11, 0.14, f.CREAM, radius=0.015),
        *(_sphere(np.add((x, top, z), at), 0.045, (0.9, 0.3, 0.02), gloss=0.4) for at in fruit),
        _sphere((x + 0.16, top + 0.1, z + 0.1), 0.11, (0.03, 0.2, 0.35), gloss=1),
        _drum(x + 0.16, (top + 0.18, top + 0.32), z + 0.1, 0.03, (0.03, 0.2, 0.35), gloss=1),
    )


def _lamp() -> np.ndarray:
    return _group(
        _drum(2.82, (0, 1.5), 4.68, 0.012, BRASS),
        _drum(2.82, (0, 0.03), 4.68, 0.15, BRASS),
        _sphere((2.82, 1.62, 4.68), 0.17, (1.0, 0.62, 0.28), finish=f.LAMP),
    )


def _tree(rng: np.random.Generator) -> np.ndarray:
    x, z = -1.72, 4.1

    def leaf(centre: np.ndarray) -> np.ndarray:
        along = rng.normal(0, 1, 3)
        across = np.cross(along, rng.normal((0, 1, 0), 0.7))
        along, across = (
            0.06 * along / np.linalg.norm(along),
            0.024 * across / np.linalg.norm(across),
        )
        colour = np.multiply((0.13, 0.3, 0.05), rng.uniform(0.6, 1.5))
        return _solid(centre, abs(along) + abs(across), colour, LEAF, along=along, across=across)

    def sprig(centre: np.ndarray) -> np.ndarray:
        return _group(*(leaf(centre + rng.normal(0, 0.06, 3)) for _ in range(24)))

    sprigs = [sprig(rng.uniform(-1, 1, 3) * (0.24, 0.33, 0.24) + (x, 1.5, z)) for _ in range(26)]
    lemons = rng.normal((x, 1.4, z - 0.2), (0.17, 0.2, 0.05), (7, 3))
    return _group(
        _drum(x, (0, 0.42), z, 0.21, (0.55, 0.2, 0.09), radius=0.07, finish=f.PLASTER),
        _drum(x, (0.37, 0.44), z, 0.23, (0.55, 0.2, 0.09), radius=0.02),
        _drum(x, (0.4, 1.6), z, 0.017, WALNUT),
        _group(*sprigs, *(_sphere(at, 0.033, (0.9, 0.68, 0.04)) for at in lemons)),
    )


def _ball(time: float) -> np.ndarray:
    """A beach ball that bounces to the right, spinning."""
    centre = (-0.42 + 0.27 * time, 0.42 - 0.05 * time - 0.13 * time**2, 3.25)
    spin = 0.9 - 0.7 * time
    pole = (0.8 * np.cos(spin), 0.8 * np.sin(spin), -0.6)
    side = (-np.sin(spin), np.cos(spin), 0)
    return _sphere(centre, 0.2, IRON, finish=f.BALL, gloss=0.8, along=pole, across=side)
