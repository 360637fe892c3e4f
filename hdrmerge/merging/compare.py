"""Two exposures made comparable: on one scale, in their common range, in units of their noise."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hdrmerge.arrays import Codes, Floats, Mask
from hdrmerge.compiled import kernel
from hdrmerge.merging.sensor import Sensor

LEVELS = 4096  # Entries in a table over the square root of radiance.
SAMPLES = 12_000  # Pixels on which the disagreement is measured,
MOST_BANDS, FEWEST_IN_BAND = 24, 150  # in bands of equal count from dark to bright.
MOTION = 4, 0.3  # A difference above 4 modelled deviations plus 30 % is motion, not noise.
LEAST_SPREAD = 0.15  # However clean the frames, this share of the modelled noise is allowed,
LEAST_TOLERANCE = 0.01  # and this share of the radiance.
MISALIGNMENT = 0.15  # Pixels by which an edge may be off without counting as motion.
NO_DATA = -1e5  # Marks where the frame has nothing; any match with it fails.


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known of the scene so far, in the reference's geometry."""

    radiance: Floats
    ceiling: Floats  # Above this, a pixel's radiance is only a lower bound.
    sensor: Sensor  # That of the last frame which went into it.


class Pair(NamedTuple):
    """A guide and a frame, on a scale where noise alone makes them differ by about 1.

    Both are cut off at the lower of their ceilings before they are compared. That is equation 19,
    for darker and brighter frames alike: where one is clipped, the other need only be as bright.
    """

    guide: Floats  # i^q, already cut off
    frame: Floats  # i^p
    cap: Floats  # where to cut off the frame, at each pixel of the guide
    slack: Floats  # a factor on the squared error, below 1 on edges
    saturated: Mask  # s: no channel of the guide lies in the common range


def compare(guide: Guide, codes: Codes, covered: Mask, sensor: Sensor) -> Pair:
    """Pair the guide with a frame's aligned proxy, which has data where `covered`."""
    levels = np.linspace(0, 1, LEVELS) ** 2 * sensor.ceiling
    model = np.hypot(*(each.at(each.noise, levels) for each in (sensor, guide.sensor)))
    bias, spread = _disagreement(*_still_samples(guide, codes, covered, sensor, model))
    least = LEAST_TOLERANCE * levels + max(sensor.black_error, guide.sensor.black_error)
    noise = np.hypot(spread * model, least)
    scale = np.cumsum(np.gradient(levels) / noise)
    guide_table = np.interp(levels[:, None] + bias * model[:, None], levels, scale)
    frame_table = np.interp(sensor.radiance, levels, scale)
    shapes = codes.shape, codes.shape, covered.shape, covered.shape
    guide_out, frame_out, cap, slack = (np.empty(shape, np.float32) for shape in shapes)
    pair = Pair(guide_out, frame_out, cap, slack, np.empty(covered.shape, bool))
    step = np.float32((LEVELS - 1) ** 2 / sensor.ceiling)
    _scale_guide(guide.radiance, guide.ceiling, guide_table.astype(np.float32), step, pair)
    _scale_frame(codes, covered, frame_table.astype(np.float32), pair.frame)
    _slack(pair.guide, pair.slack)
    return pair


def _still_samples(
    guide: Guide, codes: Codes, covered: Mask, sensor: Sensor, model: Floats
) -> tuple[Codes, Floats, Mask]:
    """Return samples x RGB: the guide's level, the frame's deviation, and whether it is usable."""
    stride = max(1, int(np.sqrt(covered.size / SAMPLES)))
    grid = np.s_[::stride, ::stride]
    inside = covered[grid]
    known, seen = guide.radiance[grid][inside], sensor.radiance[codes[grid][inside], [0, 1, 2]]
    ceiling = np.minimum(guide.ceiling[grid][inside], sensor.ceiling)[:, None]
    known, seen = np.minimum(known, ceiling), np.minimum(seen, ceiling)
    level = (np.sqrt(known / sensor.ceiling) * (LEVELS - 1)).astype(np.uint16)
    close = np.abs(seen - known) < MOTION[0] * model[level] + MOTION[1] * known
    usable = close.all(axis=1, keepdims=True) & (known < ceiling) & (seen < sensor.ceiling)
    return level, (seen - known) / model[level], usable


def _disagreement(level: Codes, deviation: Floats, usable: Mask) -> tuple[Floats, Floats]:
    """Return, for every level and in modelled deviations, each channel's bias and the spread.

    Bias comes from flare, or a tone curve that changes between frames. Measuring both lets one
    set of thresholds serve clean and noisy cameras alike.
    """
    bias, spread = np.zeros((LEVELS, 3)), np.ones((LEVELS, 3))
    for c in range(3):
        at, values = level[usable[:, c], c], deviation[usable[:, c], c]
        if count := min(len(at) // FEWEST_IN_BAND, MOST_BANDS):
            bands = np.argsort(at, kind="stable")[: len(at) // count * count].reshape(count, -1)
            size, centres = bands.shape[1], at[bands].mean(axis=1)
            middles = np.sort(values[bands])[:, size // 2]
            # Three tenths of a Gaussian lie within 0.385 deviations; motion seldom reaches so low.
            spreads = np.sort(np.abs(values[bands] - middles[:, None]))[:, 3 * size // 10] / 0.385
            bias[:, c] = np.interp(np.arange(LEVELS), centres, middles)
            spread[:, c] = np.interp(np.arange(LEVELS), centres, spreads)
            # Above the samples, the spread may be a share of the radiance, which outgrows noise.
            spread[:, c] *= np.maximum(np.arange(LEVELS) / max(at[bands[-1, size * 9 // 10]], 1), 1)
    return bias, np.maximum(np.sqrt((spread**2).mean(axis=1)), LEAST_SPREAD)


@kernel
def _scale_guide(
    radiance: Floats, ceiling: Floats, table: Floats, step: np.float32, pair: Pair
) -> None:
    last, half = np.float32(LEVELS - 1), np.float32(0.5)
    for y in range(radiance.shape[0]):
        for x in range(radiance.shape[1]):
            cap = table[np.uint32(min(np.sqrt(ceiling[y, x] * step), last)), 1]
            saturated = True
            for c in range(3):
                value = table[np.uint32(min(np.sqrt(radiance[y, x, c] * step) + half, last)), c]
                pair.guide[y, x, c] = min(value, cap)
                saturated &= value > cap - 1
            pair.cap[y, x], pair.saturated[y, x] = cap, saturated


@kernel
def _scale_frame(codes: Codes, covered: Mask, table: Floats, out: Floats) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for c in range(3):
                out[y, x, c] = table[codes[y, x, c], c] if covered[y, x] else NO_DATA


@kernel
def _slack(guide: Floats, out: Floats) -> None:
    height, width = out.shape
    for y in range(height):
        above, row, below = guide[max(y - 1, 0)], guide[y], guide[min(y + 1, height - 1)]
        for x in range(width):
            left, right = np.uint32(max(x - 1, 0)), np.uint32(min(x + 1, width - 1))
            total = np.float32(0)
            for c in range(3):
                total += (row[right, c] - row[left, c]) ** 2 + (below[x, c] - above[x, c]) ** 2
            out[y, x] = np.float32(1) / (np.float32(1) + total * np.float32(MISALIGNMENT**2 / 12))
