"""The one blend: Jinno and Okuda's equation 3, weighted by the inverse of each frame's noise."""

import numpy as np

from hdrmerge.arrays import Codes, Floats
from hdrmerge.compiled import kernel
from hdrmerge.merging.sensor import Sensor

# The weight of a clipped pixel, against that of the same frame just before its weight fades.
CLIPPED_WEIGHT = 1e-5


class Blend:
    """A running weighted mean of frames over one area of the picture.

    Where every frame is clipped, the darkest trusted one stands as a lower bound.
    """

    def __init__(self, height: int, width: int) -> None:
        self._sums = np.zeros((height, width, 4), np.float32)  # weighted R, G, B; the weight
        self._bound = np.zeros((height, width, 4), np.float32)  # R, G, B; its frame's ceiling

    def add(self, codes: Codes, trust: Floats, sensor: Sensor) -> None:
        """Add a frame in the reference's geometry; `trust` scales its weights, from 0 to 1."""
        tables = sensor.radiance, sensor.weight, sensor.clipping, sensor.white
        _add(self._sums, self._bound, codes, trust, tables, np.float32(sensor.ceiling))

    def fill(self, estimate: Floats) -> None:
        """Raise the channels that are known only by a lower bound to `estimate`."""
        values, ceiling = self._bound[..., :3], self._bound[..., 3:]
        np.maximum(values, estimate, out=values, where=(values >= ceiling) & (ceiling > 0))

    @property
    def weight(self) -> Floats:
        """The sum of the weights: the inverse of the result's variance."""
        return self._sums[..., 3]

    def radiance(self, darkest: Sensor) -> Floats:
        """Return the mean. `darkest` is the bracket's darkest frame, whose weights are least."""
        result = np.empty((*self._sums.shape[:2], 3), np.float32)
        bound_weight = np.float32(CLIPPED_WEIGHT * darkest.least_weight)
        _mean(self._sums, self._bound, bound_weight, result)
        return result


@kernel
def _add(
    sums: Floats,
    bound: Floats,
    codes: Codes,
    trust: Floats,
    tables: tuple[Floats, Floats, Floats, Floats],
    ceiling: np.float32,
) -> None:
    radiance, weights, clipping, white = tables
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            r, g, b = codes[y, x, 0], codes[y, x, 1], codes[y, x, 2]
            highest = max(r, g, b)
            red, green, blue = radiance[r, 0], radiance[g, 1], radiance[b, 2]
            weight = weights[highest] * trust[y, x]
            sums[y, x, 0] += weight * red
            sums[y, x, 1] += weight * green
            sums[y, x, 2] += weight * blue
            sums[y, x, 3] += weight
            if clipping[highest] > 0 and trust[y, x] > 0 and ceiling > bound[y, x, 3]:
                # Clipped channels rise to neutral, or highlights would take on a colour.
                level = max(red / white[0], green / white[1], blue / white[2])
                bound[y, x, 0] = red + clipping[r] * (level * white[0] - red)
                bound[y, x, 1] = green + clipping[g] * (level * white[1] - green)
                bound[y, x, 2] = blue + clipping[b] * (level * white[2] - blue)
                bound[y, x, 3] = ceiling


@kernel
def _mean(sums: Floats, bound: Floats, bound_weight: np.float32, result: Floats) -> None:
    for y in range(result.shape[0]):
        for x in range(result.shape[1]):
            scale = np.float32(1) / (sums[y, x, 3] + bound_weight)
            for c in range(3):
                result[y, x, c] = (sums[y, x, c] + bound_weight * bound[y, x, c]) * scale
