"""The view from the windows, painted as a panorama: clouds, mountains and a lake."""

import cv2
import numpy as np

# The panorama's extent in radians, to either side of straight ahead and of the horizon.
AZIMUTH, ELEVATION = 1.0, 0.45
HEIGHT, WIDTH = 1080, 2400
HAZE, ZENITH = np.array([0.95, 0.86, 0.76]), np.array([0.07, 0.25, 0.62])
# From far to near: the height of a ridge and of its peaks in radians, its colour, its snow line.
RIDGES = [
    (0.095, 0.034, (0.2, 0.28, 0.44), 0.095),
    (0.045, 0.022, (0.1, 0.18, 0.27), 1),
    (0.008, 0.016, (0.05, 0.11, 0.08), 1),
]
SHORE = -0.025


def paint_view() -> np.ndarray:
    """Return radiance, with clouds at about 1. The first row is the lowest."""
    rng = np.random.default_rng(11)
    elevation, azimuth = np.meshgrid(
        np.linspace(-ELEVATION, ELEVATION, HEIGHT, dtype=np.float32),
        np.linspace(-AZIMUTH, AZIMUTH, WIDTH, dtype=np.float32),
        indexing="ij",
    )
    view = _sky(rng, azimuth, elevation)
    for level, peaks, colour, snow_line in RIDGES:
        crest = level + peaks * _fractal(rng, 3, 16, 0.5)[0]
        rock = _fractal(rng, 22, 60, 0.62)
        land = _mix(
            np.array(colour), (0.95, 0.9, 0.88), (elevation + 0.012 * rock - snow_line) * 90
        )
        land = land * (1 + 22 * np.gradient(rock, axis=1) * peaks)[..., None].clip(0.6, 1.3)
        land = _mix(land, 0.7 * HAZE, ((crest - elevation) * 4).clip(0, 0.3))
        view = _mix(view, land, (crest - elevation) * HEIGHT)
    return _mix(view, _lake(rng, view, elevation), (SHORE - elevation) * HEIGHT).astype(np.float32)


def _sky(rng: np.random.Generator, azimuth: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    sky = _mix(HAZE, ZENITH, 1 - np.exp(-7 * elevation.clip(0)))
    distance = 1 / (elevation.clip(0) + 0.2)
    x, y = WIDTH * (0.5 + 0.1 * azimuth * distance), HEIGHT * 0.2 * distance
    density = cv2.remap(_fractal(rng, 9, 24, 0.55), x, y, cv2.INTER_LINEAR)
    lit = cv2.GaussianBlur(density - np.roll(density, -10, axis=0), (0, 0), 2)
    cloud = _mix(np.array([0.72, 0.72, 0.8]), (1.25, 1.15, 1.02), 0.55 + 0.8 * lit)
    return _mix(sky, cloud, 1.3 * (density - 0.15))


def _lake(rng: np.random.Generator, view: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    ripples = _fractal(rng, 220, 45, 0.7)
    mirrored = 2 * SHORE - elevation + 0.05 * ripples * (SHORE - elevation + 0.03)
    y = (mirrored / ELEVATION + 1) * HEIGHT / 2
    x = np.indices(y.shape, np.float32)[1]
    mirror = cv2.blur(cv2.remap(view, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), (3, 9))
    return _mix(0.7 * mirror, (0.01, 0.12, 0.19), 0.3 + 2.2 * (SHORE - elevation) + 0.05 * ripples)


def _fractal(rng: np.random.Generator, rows: int, columns: int, roughness: float) -> np.ndarray:
    """Sum six octaves of noise, of which the coarsest has `rows` x `columns` cells."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for octave in range(6):
        knots = rng.standard_normal((rows << octave, columns << octave), np.float32)
        total += roughness**octave * cv2.resize(
            knots, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
        )
    return 0.8 * total


def _mix(below: np.ndarray, above: np.ndarray | tuple, share: np.ndarray) -> np.ndarray:
    return below + (np.asarray(above) - below) * share.clip(0, 1)[..., None]
