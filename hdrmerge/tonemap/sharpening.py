"""Crisp edges without rims, on sRGB codes."""

from collections.abc import Sequence

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats
from hdrmerge.imaging.strips import strips
from hdrmerge.runtime.kernels import kernel
from hdrmerge.runtime.parallel import thread_map

_STRENGTHS = (0.0, 0.35, 2.5)  # of the finest detail added, at amounts of -1, 0 and 1


def sharpened(planes: Sequence[Codes], amount: float, bits: int) -> Codes:
    """Join 16-bit R, G and B in a picture of 8 or 16 `bits`, sharpened unless `amount` is -1.

    No pixel passes its brightest or darkest neighbour, so edges get no rim, and grain no stronger.
    """
    strength = np.float32(np.interp(amount, (-1, 0, 1), _STRENGTHS))
    result = np.empty((*planes[0].shape, 3), f"uint{bits}")
    scale = np.float32(np.iinfo(result.dtype).max / 65535)

    def fill(rows: slice) -> None:
        parts = np.empty((3, *result[rows].shape[:2]), result.dtype)
        columns = np.empty((3, result.shape[1] + 2), np.float32)
        for plane, part in zip(planes, parts, strict=True):
            _sharpen(plane, rows.start, strength, scale, columns, part)
        cv2.merge(list(parts), result[rows])

    thread_map(fill, strips(result))
    return result


@kernel
def _sharpen(
    plane: Codes, top: int, strength: np.float32, scale: np.float32, columns: Floats, result: Codes
) -> None:
    """Fill `result` with the rows from `top` on. `columns` is scratch: 3 x (width + 2)."""
    sums, lows, highs = columns[0], columns[1], columns[2]
    last, width = len(plane) - 1, plane.shape[1]
    for y in range(top, top + len(result)):
        above, row = plane[min(abs(y - 1), last)], plane[y]  # The edges are mirrors.
        below, line = plane[max(last - abs(last - y - 1), 0)], result[y - top]
        for x in range(width):
            a, b, c = np.float32(above[x]), np.float32(row[x]), np.float32(below[x])
            sums[x + 1], lows[x + 1], highs[x + 1] = a + b + c, min(a, b, c), max(a, b, c)
        for each in (sums, lows, highs):
            each[0], each[-1] = each[min(2, width)], each[max(width - 1, 1)]
        for x in range(width):
            own, mean = np.float32(row[x]), (sums[x] + sums[x + 1] + sums[x + 2]) / np.float32(9)
            sharp = max(own + strength * (own - mean), min(lows[x], lows[x + 1], lows[x + 2]))
            sharp = min(sharp, max(highs[x], highs[x + 1], highs[x + 2]))
            line[x] = np.int32(sharp * scale + np.float32(0.5))
