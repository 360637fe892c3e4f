"""The colours of surfaces."""

import math

from rendering.solids import compiled, dot, inline, scaled, step, unit

PLAIN, PLASTER, PLANKS, CLOTH, RUG, PRINT, BALL, LAMP = range(8)
CREAM, RUST, OCHRE, NAVY = (0.8, 0.73, 0.6), (0.6, 0.13, 0.05), (0.8, 0.45, 0.07), (0.03, 0.1, 0.2)


@inline
def _hash(x, y):
    bits = (int(x) * 374761393 + int(y) * 668265263) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 13)) * 1274126177) & 0xFFFFFFFF
    return (bits ^ (bits >> 16)) / 2**32


@compiled
def _noise(x, y):
    """Return smooth noise from 0 to 1 that varies over one unit."""
    left, top = math.floor(x), math.floor(y)
    u, v = x - left, y - top
    upper = _hash(left, top) * (1 - u) + _hash(left + 1, top) * u
    lower = _hash(left, top + 1) * (1 - u) + _hash(left + 1, top + 1) * u
    return upper * (1 - v) + lower * v


@inline
def _planks(x, z):
    row = math.floor(x / 0.16)
    along = z / 1.5 + 7 * _hash(row, 0)
    tone = 0.72 + 0.4 * _hash(row, math.floor(along))
    grain = 0.7 + 0.35 * _noise(90 * x, 3 * z + 9 * row) + 0.25 * _noise(22 * x, 2 * z + 5 * row)
    return tone * grain * (0.35 if x / 0.16 - row < 0.025 or along % 1 < 0.003 else 1.0)


@inline
def _rug(x, z, margin):
    if margin < 0.16:
        return RUST if 0.04 < margin < 0.11 else CREAM
    diamond = abs(x / 0.36 % 1 - 0.5) + abs(z / 0.5 % 1 - 0.5)
    if abs(diamond - 0.5) < 0.04:
        return NAVY
    return RUST if diamond < 0.13 else OCHRE if diamond > 0.88 else CREAM


@inline
def _print(u, v):
    if max(abs(u), abs(v)) > 0.84:
        return 0.85, 0.83, 0.78
    if v < -0.42 + 0.14 * math.sin(3 * u + 1):
        return NAVY
    if v < -0.1 + 0.2 * math.sin(2.4 * u - 1.5):
        return RUST
    return OCHRE if (1.4 * u + 0.3) ** 2 + (v - 0.32) ** 2 < 0.09 else (0.8, 0.6, 0.45)


@inline
def _ball(ball, outward):
    pole = dot(outward, ball.along)
    if abs(pole) > 0.97:
        return 0.85, 0.85, 0.82
    gore = int(3 + math.atan2(dot(outward, ball.across), outward[2] - pole * ball.along[2]) * 0.954)
    colours = (0.8, 0.04, 0.03), (0.9, 0.6, 0.03), (0.03, 0.22, 0.7)
    return (0.85, 0.85, 0.82) if gore % 2 else colours[gore // 2]


@compiled
def albedo_at(solid, point):
    """Return the share of red, green and blue light that the surface scatters."""
    x, y, z = local = step(point, solid.centre, -1.0)
    weave = 0.8 + 0.4 * _noise(130 * (x + y), 130 * (z - y))
    if solid.finish == PLASTER:
        mottle = 0.06 * _noise(5 * (x + z), 5 * y) + 0.05 * _noise(45 * (x + z), 45 * y)
        return scaled(solid.colour, 0.94 + mottle)
    if solid.finish == PLANKS:
        return scaled(solid.colour, _planks(x, z))
    if solid.finish == RUG:
        return scaled(_rug(x, z, min(solid.half[0] - abs(x), solid.half[2] - abs(z))), 0.75 * weave)
    if solid.finish == PRINT:
        return _print(z / solid.half[2], y / solid.half[1])
    if solid.finish == BALL:
        return _ball(solid, unit(local))
    return scaled(solid.colour, weave if solid.finish == CLOTH else 1.0)
