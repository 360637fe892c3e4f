"""One resampling of a picture through a homography, quick where that is close to a shift.

A row of the result is a straight line in the picture. So each column is interpolated where that
line crosses it, and then the line along its length, as in Catmull and Smith's two-pass method. Over
a run of many pixels only the fraction of a position changes, so that both passes vectorise.
"""

import math

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Matrix
from hdrmerge.runtime.kernels import inlined, kernel

SHARPNESS = np.float32(0.75)  # 0.5 is Catmull-Rom's cubic; this is OpenCV's, and keeps more detail.
STRAIGHT = 128  # pixels over which perspective is taken to be a plain change of scale
MOST_TURN = 0.15  # in radians, or as a share of the scale. With more, two passes blur and fringe.


def resample(picture: Codes, homography: Matrix, shape: tuple[int, int]) -> Codes:
    """Return a picture of `shape`, whose (x, y) `homography` takes to those of `picture`.

    Past the edges of `picture`, each row goes on with the nearest pixel that it has.
    """
    if np.abs(homography[:2, :2] / homography[2, 2] - np.eye(2)).max() > MOST_TURN:
        flags, border = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        return cv2.warpPerspective(picture, homography, shape[::-1], None, flags, border)
    codes = np.empty((*shape, 3), picture.dtype)
    line = np.zeros(3 * (picture.shape[1] + 6), np.float32)
    rows = picture.reshape(len(picture), -1), codes.reshape(len(codes), -1)
    _resample(*rows, homography, line, np.float32(np.iinfo(codes.dtype).max))
    return codes


@kernel
def _resample(picture: Codes, codes: Codes, h: Matrix, line: Floats, top_code: np.float32) -> None:
    """Take rows of RGB, RGB, ... `line` holds one, with three pixels more at each end."""
    width, last = codes.shape[1] // 3, picture.shape[1] // 3 - 1
    for y in range(len(codes)):
        (u, v), (end_u, end_v) = _project(h, 0, y), _project(h, width, y)
        slope = (end_v - v) / (end_u - u)
        left = min(max(int(min(u, end_u)) - 3, 0), last)
        right = min(max(int(max(u, end_u)) + 4, 0), last)
        _cross(picture, left, right + 1, v + slope * (left - u), slope, line[9:])
        for i in range(9):  # The ends repeat the outermost pixels.
            line[i], line[3 * last + 12 + i] = line[9 + i % 3], line[3 * last + 9 + i % 3]
        _follow(line, h, y, codes[y], top_code)


@inlined
def _cross(picture: Codes, x: int, stop: int, v: float, slope: float, line: Floats) -> None:
    """Fill `line` with the columns from `x` to `stop`, where a line from (x, v) crosses them."""
    bottom = len(picture) - 1
    while x < stop:
        row = math.floor(v)
        count = _run(v - row, slope, stop - x)
        a, b = picture[min(max(row - 1, 0), bottom)], picture[min(max(row, 0), bottom)]
        c, d = picture[min(max(row + 1, 0), bottom)], picture[min(max(row + 2, 0), bottom)]
        start, step = np.uintp(3 * x), np.float32(slope / 3)
        first = np.float32(v - row) - step  # Green, the second value, lies at the pixel itself.
        for n in range(np.uintp(3 * count)):  # Unsigned indices are not checked.
            i, fraction = start + n, first + step * np.float32(np.int32(n))
            line[i] = _between((a[i], b[i], c[i], d[i]), fraction)
        x, v = x + count, v + count * slope


@inlined
def _follow(line: Floats, h: Matrix, y: int, codes: Codes, top_code: np.float32) -> None:
    """Fill row `y` of the result from its `line`."""
    x, width, columns = 0, len(codes) // 3, len(line) // 3 - 6
    while x < width:
        u = _project(h, x, y)[0]
        drift = (_project(h, x + STRAIGHT, y)[0] - u) / STRAIGHT - 1
        u = min(max(-2, u), columns)
        column = math.floor(u)
        most = 1 if column == -2 else min(STRAIGHT, width - x, columns + 1 - column)
        count = _run(u - column, drift, most)
        start, at, step = np.uintp(3 * x), np.uintp(3 * column + 6), np.float32(drift / 3)
        first, three = np.float32(u - column) - step, np.uintp(3)
        for n in range(np.uintp(3 * count)):
            i, j = at + n, at + n + three + three
            around = line[i], line[i + three], line[j], line[j + three]
            value = _between(around, first + step * np.float32(np.int32(n)))
            codes[start + n] = np.int32(min(max(value + np.float32(0.5), np.float32(0)), top_code))
        x += count


@inlined
def _run(fraction: float, step: float, most: int) -> int:
    """Return for how many pixels `fraction` stays between 0 and 1."""
    room = 1 - fraction if step > 0 else fraction
    return max(int(room / abs(step)), 0) + 1 if room < abs(step) * most else most


@inlined
def _between(values: tuple[float, float, float, float], f: np.float32) -> np.float32:
    """Interpolate between the middle two, and undo the blur: f (1 - f) / 2 of the curvature."""
    a, b = np.float32(values[0]), np.float32(values[1])
    c, d = np.float32(values[2]), np.float32(values[3])
    bend = SHARPNESS * np.float32(0.5) * (b + c - a - d)
    return b + f * (c - b + bend - f * bend)


@inlined
def _project(h: Matrix, x: float, y: float) -> tuple[float, float]:
    w = h[2, 0] * x + h[2, 1] * y + h[2, 2]
    return (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
