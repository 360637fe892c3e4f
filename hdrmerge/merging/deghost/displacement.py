"""The displacement field d: the first two terms of Jinno and Okuda's equation 16."""

from typing import NamedTuple

import numpy as np

from hdrmerge.imaging.arrays import Floats, Indices, Mask
from hdrmerge.merging.deghost.compare import Pair
from hdrmerge.runtime.kernels import inlined, kernel

CELL = 2  # `cells.CELL` again: numba would not notice a change in another file.
PATCH = CELL + 2  # A displacement is judged on its cell and a pixel around it.
CHANNEL_WEIGHTS = np.array([0.33, 0.45, 0.22], np.float32)  # JPEG keeps green best.

# Energies are squared errors, in units of the noise.
WORST_ERROR = np.float32(50)  # A pixel costs no more than this: it may be occluded instead.
SMOOTHNESS = np.float32(0.6)  # w1: the most that a cell pays for differing from one neighbour,
BREAK = np.float32(3)  # which it does at this many pixels, so that objects keep their outlines.
MOVING = np.float32(0.7)  # The price of any displacement: most of a scene stands still.
GOOD_FIT = 1.5  # A cell that costs less is not refined.

# Cameras turn overexposed colours white: a yellow lamp's blue clips too. So the guide's channels
# may exceed the frame's by this many times what its highest channel exceeds the clipping level.
SPILL = np.float32(5)

# Sub-pixel steps. A cell tries one in each sweep, and its neighbours try the others.
_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (2, 2), (-2, 2), (-2, -2), (2, -2)], "f") / 4


class Search(NamedTuple):
    """The state of the search, with an entry for each cell."""

    d: Floats  # (x, y) in proxy pixels
    flow: Floats  # optical flow's proposal
    cost: Floats  # of the patch at d; negative until it is known
    unsettled: Mask  # has a neighbour that changed since its last visit
    changed: Mask  # set by a sweep, for the caller to clear
    active: Indices  # the cells that may move at all


class Errors(NamedTuple):
    """What is left unexplained."""

    squared: Floats  # e, squared, for each pixel
    cost: Floats  # the same as the energy counts it: less on edges, and at most `WORST_ERROR`
    residual: Floats  # the signed R, G, B difference, for each cell


@kernel
def measure_unmoved(pair: Pair, errors: Errors, gaps: Floats) -> None:
    """`measure` everywhere with no displacement, a row at a time.

    `errors.residual` starts at zero, as does the scratch row `gaps`: RGB x the cells' pixels.
    """
    for y in range(len(pair.cap)):
        for x in range(pair.cap.shape[1]):
            r, g, b = pair.frame[0, y, x], pair.frame[1, y, x], pair.frame[2, y, x]
            gaps[0, x], gaps[1, x], gaps[2, x] = _gaps(pair, y, x, r, g, b)
        for x in range(pair.cap.shape[1]):
            _record(pair, errors, y, x, _squared(gaps[0, x], gaps[1, x], gaps[2, x]))
        cells = errors.residual[y // CELL]
        for c in range(3):
            for column in range(len(cells)):
                total = np.float32(0)
                for x in range(CELL):
                    total += gaps[c, column * CELL + x]
                cells[column, c] += total / np.float32(CELL * CELL)


@kernel
def measure(pair: Pair, d: Floats, where: Indices, errors: Errors) -> None:
    """Bring `errors` up to date in the cells `where`."""
    height, width = pair.cap.shape
    for place in where:
        row, column = divmod(place, d.shape[1])
        red = green = blue = np.float32(0)
        for y in range(row * CELL, min(row * CELL + CELL, height)):
            for x in range(column * CELL, min(column * CELL + CELL, width)):
                r, g, b = _difference(pair, y, x, d[row, column, 0], d[row, column, 1])
                _record(pair, errors, y, x, _squared(r, g, b))
                red, green, blue = red + r, green + g, blue + b
        for c, total in enumerate((red, green, blue)):
            errors.residual[row, column, c] = total / np.float32(CELL * CELL)


@inlined
def _record(pair: Pair, errors: Errors, y: int, x: int, squared: np.float32) -> None:
    errors.squared[y, x], errors.cost[y, x] = squared, _cost(pair, y, x, squared)


@kernel
def sweep(pair: Pair, search: Search, number: int) -> float:
    """Give each unsettled cell its cheapest candidate, and return the energy of d's smoothness.

    Sweeps run in alternate directions, so a good displacement crosses a whole object in two.
    """
    d, (rows, columns) = search.d, search.cost.shape
    step, energy = 1 - 2 * (number % 2), 0.0
    for place in search.active[::step]:
        row, column = divmod(place, columns)
        if search.unsettled[row, column] and _improve(pair, search, row, column, step, number):
            search.changed[row, column] = True
            for r in range(max(row - 1, 0), min(row + 2, rows)):
                for c in range(max(column - 1, 0), min(column + 2, columns)):
                    search.unsettled[r, c] = True
        else:
            search.unsettled[row, column] = False
        energy += float(_prior(d, row, column, d[row, column, 0], d[row, column, 1]))
    return energy * CELL * CELL


@inlined
def _improve(pair: Pair, search: Search, row: int, column: int, step: int, number: int) -> bool:
    """Try the present d, no motion, the flow, the two neighbours just visited, a small step."""
    d, cost = search.d, search.cost
    before = min(max(row - step, 0), d.shape[0] - 1), min(max(column - step, 0), d.shape[1] - 1)
    best, improved = np.float32(np.inf), False
    for candidate in range(6):
        dx, dy = d[row, column, 0], d[row, column, 1]
        if candidate == 1:
            dx = dy = np.float32(0)
        elif candidate == 2:
            dx, dy = search.flow[row, column, 0], search.flow[row, column, 1]
        elif candidate == 3:
            dx, dy = d[before[0], column, 0], d[before[0], column, 1]
        elif candidate == 4:
            dx, dy = d[row, before[1], 0], d[row, before[1], 1]
        elif candidate == 5 and cost[row, column] > GOOD_FIT and (dx != 0 or dy != 0):
            turn = (row * 3 + column + number) % len(_STEPS)
            dx, dy = dx + _STEPS[turn, 0], dy + _STEPS[turn, 1]
        if candidate > 0 and dx == d[row, column, 0] and dy == d[row, column, 1]:
            continue
        prior, data = _prior(d, row, column, dx, dy), cost[row, column]
        if candidate > 0 or data < 0:
            data = _patch_cost(pair, row, column, dx, dy, best - prior)
        if data + prior < best:
            best, improved, cost[row, column] = data + prior, candidate > 0, data
            d[row, column, 0], d[row, column, 1] = dx, dy
    return improved


@inlined
def _prior(d: Floats, row: int, column: int, dx: np.float32, dy: np.float32) -> np.float32:
    """Equation 12, with a truncated distance in place of its square."""
    total = np.float32(0)
    for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
        if 0 <= r < d.shape[0] and 0 <= c < d.shape[1]:
            other = d[np.uint32(r), np.uint32(c)]
            total += min(abs(other[0] - dx) + abs(other[1] - dy), BREAK)
    return SMOOTHNESS * total / BREAK + (MOVING if dx != 0 or dy != 0 else np.float32(0))


@inlined
def _patch_cost(
    pair: Pair, row: int, column: int, dx: np.float32, dy: np.float32, limit: np.float32
) -> np.float32:
    """Equation 11, averaged over a patch. It gives up past `limit`.

    A patch at the picture's edge is moved inwards: whole patches take half the time.
    """
    lowest, rightmost = pair.cap.shape[0] - PATCH - 1, pair.cap.shape[1] - PATCH - 1
    y, x = min(max(row * CELL - 1, 0), lowest), min(max(column * CELL - 1, 0), rightmost)
    top, left = y + int(np.floor(dy)), x + int(np.floor(dx))
    if not (0 <= top <= lowest and 0 <= left <= rightmost):
        return WORST_ERROR
    total, area = np.float32(0), np.float32(PATCH * PATCH)
    for j in range(PATCH):
        if total >= limit * area:
            return np.float32(np.inf)
        for i in range(PATCH):
            r, g, b = _seen(pair, top + j, left + i, dx, dy)
            r, g, b = _gaps(pair, y + j, x + i, r, g, b)
            total += _cost(pair, y + j, x + i, _squared(r, g, b))
    return total / area


@inlined
def _cost(pair: Pair, y: int, x: int, squared: np.float32) -> np.float32:
    return min(pair.slack[np.uintp(y), np.uintp(x)] * squared, WORST_ERROR)


@inlined
def _difference(
    pair: Pair, y: int, x: int, dx: np.float32, dy: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Return R, G, B of the frame at (x + dx, y + dy), cut off, less the guide at (x, y)."""
    red, green, blue, here = pair.frame[0], pair.frame[1], pair.frame[2], (np.uintp(y), np.uintp(x))
    if dx == 0 and dy == 0:
        return _gaps(pair, y, x, red[here], green[here], blue[here])
    top, left = y + int(np.floor(dy)), x + int(np.floor(dx))
    if not (0 <= top < red.shape[0] - 1 and 0 <= left < red.shape[1] - 1):
        return WORST_ERROR, WORST_ERROR, WORST_ERROR
    r, g, b = _seen(pair, top, left, dx, dy)
    return _gaps(pair, y, x, r, g, b)


@inlined
def _seen(
    pair: Pair, top: int, left: int, dx: np.float32, dy: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Return R, G, B of the frame, the fractions of dx and dy beyond a pixel."""
    frame, where = pair.frame, (np.uintp(top), np.uintp(left), dy - np.floor(dy), dx - np.floor(dx))
    return _bilinear(frame[0], where), _bilinear(frame[1], where), _bilinear(frame[2], where)


@inlined
def _gaps(
    pair: Pair, y: int, x: int, r: np.float32, g: np.float32, b: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Return the frame's `r`, `g`, `b`, cut off, less the guide's and less what is forgiven."""
    guide, here = pair.guide, (np.uintp(y), np.uintp(x))
    cap = pair.cap[here]
    spill = SPILL * max(max(r, g, b) - cap, np.float32(0))
    red, green, blue = guide[0][here], guide[1][here], guide[2][here]
    leeway = np.float32(1) if max(r, g, b) > pair.colourless else pair.leeway[here]
    r, g, b = min(r, cap), min(g, cap), min(b, cap)
    seen, known = max(r, g, b), max(red, green, blue)
    return (
        _gap(r - red, leeway * max(seen - r, known - red), spill),
        _gap(g - green, leeway * max(seen - g, known - green), spill),
        _gap(b - blue, leeway * max(seen - b, known - blue), spill),
    )


@inlined
def _squared(r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    return CHANNEL_WEIGHTS[0] * r * r + CHANNEL_WEIGHTS[1] * g * g + CHANNEL_WEIGHTS[2] * b * b


@inlined
def _gap(gap: np.float32, leeway: np.float32, spill: np.float32) -> np.float32:
    return gap - min(max(gap, -leeway - spill), leeway)


@inlined
def _bilinear(
    plane: Floats, where: tuple[np.uintp, np.uintp, np.float32, np.float32]
) -> np.float32:
    y, x, down, across = where
    y1, x1 = y + np.uintp(1), x + np.uintp(1)
    upper = plane[y, x] + across * (plane[y, x1] - plane[y, x])
    lower = plane[y1, x] + across * (plane[y1, x1] - plane[y1, x])
    return upper + down * (lower - upper)
