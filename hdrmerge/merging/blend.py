"""The one blend: Jinno and Okuda's equation 3, weighted by the inverse of each frame's noise."""

import numpy as np

from hdrmerge.arrays import Codes, Floats
from hdrmerge.compiled import lean_kernel
from hdrmerge.merging.sensor import Sensor

# Weights against that of the frame's brightest sound code. Where one channel of a pixel clips, the
# channels that are far from clipping keep a little; a lower bound counts only if nothing else does.
PARTIAL_WEIGHT = np.float32(0.15)
BOUND_WEIGHT = 1e-5
FAR_FROM_CLIPPING = np.float32(0.6)  # As a share of the ceiling.
LEAST_IF_CLIPPED = np.float32(0.9)  # Likewise. Noise can carry a dimmer pixel over the ceiling.

# JPEG's ringing takes clipped pixels just below clipping. A darker frame that finds them brighter
# than this many ceilings overrules them, by this factor for each ceiling more.
RINGING, OVERRULE = np.float32(1.3), np.float32(30)


class Blend:
    """A running weighted mean of frames over one area of the picture.

    The first frame is the anchor, and is trusted everywhere. Where it clips, the result is at
    least as bright; where every frame clips, the darkest trusted one stands as a lower bound.
    """

    def __init__(self, codes: Codes, sensor: Sensor, trust: Floats | None = None) -> None:
        shape = codes.shape[:2]
        self._sums = np.zeros((*shape, 6), np.float32)  # weighted R, G, B; their weights
        self._bound = np.zeros((*shape, 4), np.float32)  # R, G, B; the ceiling of their frame
        self._anchor = self._darkest = sensor
        self.add(codes, sensor, np.ones(shape, np.float32) if trust is None else trust)

    def add(self, codes: Codes, sensor: Sensor, trust: Floats) -> None:
        """Add a frame in the reference's geometry; `trust` scales its weights, from 0 to 1."""
        tables = sensor.radiance, sensor.weight, sensor.clipping, sensor.white
        levels = np.array([sensor.ceiling, sensor.top_weight], np.float32)
        _add(self._sums, self._bound, codes, trust, tables, levels, sensor is self._anchor)
        self._darkest = max(self._darkest, sensor, key=lambda each: each.ceiling)

    def fill(self, estimate: Floats) -> None:
        """Raise the channels that are known only by a lower bound to `estimate`."""
        _fill(self._bound, estimate)

    @property
    def weight(self) -> Floats:
        """The sum of green's weights: the inverse of the result's variance."""
        return self._sums[..., 4]

    def radiance(self) -> Floats:
        result = np.empty((*self._sums.shape[:2], 3), np.float32)
        bound_weight = np.float32(BOUND_WEIGHT * self._darkest.top_weight)
        _mean(self._sums, self._bound, bound_weight, np.float32(self._anchor.ceiling), result)
        return result


@lean_kernel
def _add(
    sums: Floats,
    bound: Floats,
    codes: Codes,
    trust: Floats,
    tables: tuple[Floats, Floats, Floats, Floats],
    levels: Floats,
    is_anchor: bool,
) -> None:
    radiance, weights, clipping, white = tables
    ceiling, top_weight = levels[0], levels[1]
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            highest = max(codes[y, x, 0], codes[y, x, 1], codes[y, x, 2])
            if 0 < RINGING * bound[y, x, 3] < radiance[highest, 1]:
                beyond = radiance[highest, 1] / bound[y, x, 3] - RINGING
                _overrule(sums[y, x], bound[y, x], 1 + OVERRULE * beyond * trust[y, x])
            weight = weights[highest] * trust[y, x]
            for c in range(3):
                sums[y, x, c] += weight * radiance[codes[y, x, c], c]
                sums[y, x, 3 + c] += weight
            if clipping[highest] == 0 or trust[y, x] == 0:
                continue
            partial = PARTIAL_WEIGHT * top_weight * clipping[highest] * trust[y, x]
            level = np.float32(0)
            for c in range(3):
                value = radiance[codes[y, x, c], c]
                weight = partial * _soundness(value / ceiling)
                sums[y, x, c] += weight * value
                sums[y, x, 3 + c] += weight
                level = max(level, value / white[c])
            if is_anchor or 0 < bound[y, x, 3] < ceiling:
                bound[y, x, 3] = ceiling
                for c in range(3):  # Clipped channels rise to neutral, or highlights take a colour.
                    value = radiance[codes[y, x, c], c]
                    bound[y, x, c] = value + clipping[codes[y, x, c]] * (level * white[c] - value)


@lean_kernel
def _soundness(share_of_ceiling: np.float32) -> np.float32:
    """How much of the partial weight a channel keeps. A little outweighs a doubtful frame."""
    least = np.float32(0.05 if share_of_ceiling < LEAST_IF_CLIPPED else 0)
    return max(np.float32(1) - share_of_ceiling / FAR_FROM_CLIPPING, least)


@lean_kernel
def _overrule(sums: Floats, bound: Floats, by: np.float32) -> None:
    for c in range(3):
        still_stands = sums[c] < RINGING * bound[3] * sums[3 + c]
        if still_stands and bound[c] > FAR_FROM_CLIPPING * bound[3]:
            sums[c] /= by
            sums[3 + c] /= by


@lean_kernel
def _fill(bound: Floats, estimate: Floats) -> None:
    for y in range(bound.shape[0]):
        for x in range(bound.shape[1]):
            for c in range(3):
                if 0 < bound[y, x, 3] <= bound[y, x, c]:
                    bound[y, x, c] = max(bound[y, x, c], estimate[y, x, c])


@lean_kernel
def _mean(
    sums: Floats, bound: Floats, bound_weight: np.float32, ceiling: np.float32, result: Floats
) -> None:
    for y in range(result.shape[0]):
        for x in range(result.shape[1]):
            for c in range(3):
                total = sums[y, x, c] + bound_weight * bound[y, x, c]
                result[y, x, c] = total / (sums[y, x, 3 + c] + bound_weight)
            floor = LEAST_IF_CLIPPED * ceiling
            if (
                bound[y, x, 3] > 0
                and max(result[y, x, 0], result[y, x, 1], result[y, x, 2]) < floor
            ):
                for c in range(3):
                    if bound[y, x, c] >= ceiling:
                        result[y, x, c] = floor
