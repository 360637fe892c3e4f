"""Two exposures made comparable: on one scale, in their common range, in units of their noise."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from hdrmerge.arrays import Codes, Floats, Mask
from hdrmerge.compiled import kernel
from hdrmerge.merging.sensor import Sensor
from hdrmerge.merging.tune import P

LEVELS = 4096  # Entries in a table over the square root of radiance.
BANDS = 2.0 ** np.arange(-14, 0.1, 0.5)  # Shares of the ceiling, between which noise is measured.
SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known of the scene so far, in the reference's geometry."""

    radiance: Floats
    ceiling: Floats  # Above this, a pixel's radiance is only a lower bound.
    sensor: Sensor  # The last frame that went into it.


@dataclass(frozen=True, eq=False)
class Pair:
    """A guide and a frame, on a scale where noise alone makes them differ by about 1.

    Both are cut off at the frame's ceiling, and the frame is cut off at `cap` when compared. That
    is equation 19: where one picture is clipped, the other must only be bright enough.
    """

    guide: Floats  # i^q
    frame: Floats  # i^p; -1 where the frame has no data
    cap: Floats
    top: float  # The frame's ceiling on this scale.

    @classmethod
    def of(cls, guide: Guide, codes: Codes, covered: Mask, sensor: Sensor) -> Self:
        levels = np.linspace(0, 1, LEVELS) ** 2 * sensor.ceiling
        bias, noise = _disagreement(guide, codes, covered, sensor, levels)
        scale = np.cumsum(np.gradient(levels) / noise)
        to_scale = [np.interp(levels + bias[:, c], levels, scale) for c in range(3)]
        guide_table = np.stack(to_scale, axis=1).astype(np.float32)
        frame_table = np.interp(sensor.radiance, levels, scale).astype(np.float32)
        pictures = np.empty(codes.shape, np.float32), np.empty(codes.shape, np.float32)
        cap = np.empty(covered.shape, np.float32)
        step = np.float32((LEVELS - 1) ** 2 / sensor.ceiling)
        _scale_guide(guide.radiance, guide.ceiling, guide_table, step, pictures[0], cap)
        _scale_frame(codes, covered, frame_table, pictures[1])
        return cls(*pictures, cap, float(scale[-1]))


def _disagreement(
    guide: Guide, codes: Codes, covered: Mask, sensor: Sensor, levels: Floats
) -> tuple[Floats, Floats]:
    """Measure, at each level, by how much still areas of the frame differ from the guide.

    Returns the bias of each channel (flare, a tone curve that changes between frames) and the
    spread. Measuring them lets one set of thresholds serve clean and noisy cameras alike.
    """
    stride = max(1, int(np.sqrt(covered.size / SAMPLES)))
    grid = np.s_[::stride, ::stride]
    inside = covered[grid]
    known, seen = guide.radiance[grid][inside], sensor.radiance[codes[grid][inside], [0, 1, 2]]
    ceiling = np.minimum(guide.ceiling[grid][inside], sensor.ceiling)[:, None]
    model = np.hypot(*(np.interp(levels, s.radiance[:, 1], s.noise) for s in (sensor, guide.sensor)))
    generous = P.gen * model + P.genrel * levels  # Beyond this, a difference is motion.
    difference = np.minimum(seen, ceiling) - np.minimum(known, ceiling)
    level = np.sqrt(np.minimum(known / sensor.ceiling, 1)) * (LEVELS - 1)
    still = (np.abs(difference) < generous[level.astype(int)]).all(axis=1, keepdims=True)
    usable = still & (known < ceiling)
    band = np.searchsorted(BANDS * sensor.ceiling, known)
    centres, biases, spreads = [], [], []
    for index in np.flatnonzero(np.bincount(band[usable]) >= 60):
        members = usable & (band == index)
        values = difference[members]
        middle = np.median(values)
        centres.append(known[members].mean())
        biases.append(middle)
        spreads.append(1.48 * np.median(np.abs(values - middle)))
    if not centres:
        return np.zeros((LEVELS, 3)), model + P.rel * levels
    at = np.interp(centres, levels, model)
    bias = np.interp(levels, centres, np.divide(biases, at)) * model
    spread = np.interp(levels, centres, np.maximum(np.divide(spreads, at), P.minsp)) * model
    return np.dstack([bias] * 3)[0], np.hypot(spread, P.rel * levels)


@kernel
def _scale_guide(
    radiance: Floats, ceiling: Floats, table: Floats, step: np.float32, out: Floats, cap: Floats
) -> None:
    last = np.float32(len(table) - 1)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            cap[y, x] = table[np.uint32(min(np.sqrt(ceiling[y, x] * step), last)), 1]
            for c in range(3):
                level = min(np.sqrt(radiance[y, x, c] * step) + np.float32(0.5), last)
                out[y, x, c] = min(table[np.uint32(level), c], cap[y, x])


@kernel
def _scale_frame(codes: Codes, covered: Mask, table: Floats, out: Floats) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            for c in range(3):
                out[y, x, c] = table[codes[y, x, c], c] if covered[y, x] else -1
