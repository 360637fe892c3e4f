"""Solids, and where a ray meets them. Lengths are metres; x is right, y up and z ahead."""

import math

import numpy as np
from numba import njit

# A GROUP bounds the `count` solids after it. A BOX has corners of `radius`, up to a sphere's.
# A DRUM stands upright. ARCADE is a wall with arches, and GLAZING the bars in them.
GROUP, BOX, DRUM, LEAF, ARCADE, GLAZING = range(6)
SOLID = np.dtype(
    [
        ("kind", "i4"),
        ("count", "i4"),
        ("finish", "i4"),
        ("radius", "f8"),
        ("gloss", "f8"),
        *((name, "f8", 3) for name in ("centre", "half", "colour", "along", "across")),
    ],
    align=True,
)
ARCH_MIDDLE, ARCH_SPACING, ARCH_RADIUS, ARCH_SPRING = 0.2, 1.56, 0.62, 2.1
TOUCH = 3e-4  # A ray this close to a surface has met it.
FAR = 1e9

inline = njit(fastmath=True, error_model="numpy", forceinline=True)
compiled = njit(fastmath=True, error_model="numpy")


@inline
def dot(a, b):
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def step(a, b, amount):
    """Return a + amount x b."""
    return a[0] + amount * b[0], a[1] + amount * b[1], a[2] + amount * b[2]


@inline
def times(a, b):
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def scaled(a, amount):
    return a[0] * amount, a[1] * amount, a[2] * amount


@inline
def unit(a):
    return scaled(a, 1 / math.sqrt(dot(a, a) + 1e-30))


@inline
def cross(a, b):
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _rounded(x, y, z, radius):
    outside = max(x + radius, 0.0), max(y + radius, 0.0), max(z + radius, 0.0)
    return math.sqrt(dot(outside, outside)) + min(max(x, y, z) + radius, 0.0) - radius


@inline
def _distance(solid, point):
    """Return the signed distance from `point` to the surface."""
    x, y, z = step(point, solid.centre, -1.0)
    half = solid.half
    if solid.kind == DRUM:
        return _rounded(math.sqrt(x * x + z * z) - half[0], abs(y) - half[1], -9.0, solid.radius)
    box = _rounded(abs(x) - half[0], abs(y) - half[1], abs(z) - half[2], solid.radius)
    if solid.kind == BOX:
        return box
    x, y = point[0] - ARCH_MIDDLE, point[1]
    x -= ARCH_SPACING * min(max(math.floor(x / ARCH_SPACING + 0.5), -1), 1)
    arch = math.sqrt(x * x + max(y - ARCH_SPRING, 0.0) ** 2) - ARCH_RADIUS
    if solid.kind == ARCADE:
        return max(box, -arch)
    return max(box, min(-arch - 0.04, abs(x) - 0.016, abs(y - ARCH_SPRING) - 0.016, y - 0.07))


@inline
def _span(solid, origin, inverse, limit):
    """Return where the ray enters and leaves the solid's bounds."""
    near, far = 0.0, limit
    for axis in range(3):
        middle = (solid.centre[axis] - origin[axis]) * inverse[axis]
        reach = solid.half[axis] * abs(inverse[axis])
        near, far = max(near, middle - reach), min(far, middle + reach)
    return near, far


@inline
def _meet_leaf(leaf, origin, direction):
    facing, start = cross(leaf.along, leaf.across), step(origin, leaf.centre, -1.0)
    travel = -dot(start, facing) / dot(direction, facing)
    spot = step(start, direction, travel)
    along = dot(spot, leaf.along) / dot(leaf.along, leaf.along)
    across = dot(spot, leaf.across) / dot(leaf.across, leaf.across)
    return travel if travel > 0 and abs(across) < 1 - along * along else FAR


@inline
def _march(solid, origin, direction, near, far):
    for _ in range(64):
        gap = _distance(solid, step(origin, direction, near))
        if gap < TOUCH:
            return near
        near += gap
        if near > far:
            break
    return FAR


@compiled
def trace(solids, origin, direction):
    """Return the index of the first solid on the ray, or -1, and the point where they meet."""
    inverse = 1 / (direction[0] + 1e-12), 1 / (direction[1] + 1e-12), 1 / (direction[2] + 1e-12)
    nearest, found, index = FAR, -1, 0
    while index < len(solids):
        solid = solids[index]
        near, far = _span(solid, origin, inverse, nearest)
        if near > far:
            index += solid.count
        elif solid.kind != GROUP:
            if solid.kind == LEAF:
                travel = _meet_leaf(solid, origin, direction)
            else:
                travel = _march(solid, origin, direction, near, far)
            if travel < nearest:
                nearest, found = travel, index
        index += 1
    return found, step(origin, direction, nearest)


@compiled
def normal_at(solid, point, direction):
    """Return the surface's normal, on the side that a ray along `direction` sees."""
    if solid.kind == LEAF:
        facing = unit(cross(solid.along, solid.across))
        return scaled(facing, -math.copysign(1, dot(facing, direction)))
    x, y, z = point
    here, nudge = _distance(solid, point), 1e-5
    return unit(
        (
            _distance(solid, (x + nudge, y, z)) - here,
            _distance(solid, (x, y + nudge, z)) - here,
            _distance(solid, (x, y, z + nudge)) - here,
        )
    )
