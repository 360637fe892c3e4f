"""Frames brought into the reference's geometry, a tile at a time."""

import cv2
import numpy as np

from hdrmerge.arrays import Codes, Floats, Matrix
from hdrmerge.bracket import Frame
from hdrmerge.compiled import lean_kernel
from hdrmerge.merging.displacement import CELL
from hdrmerge.merging.fields import Fields
from hdrmerge.merging.tile import Tile

SAME_SURFACE = 1.5  # Displacements closer than this, in proxy pixels, are interpolated.


def sample(frame: Frame, tile: Tile, fields: Fields | None = None) -> Codes:
    """Return what `frame` shows of a tile, following the camera and the displacement field."""
    if frame.homography is None:
        codes = frame.pixels[tile.area].copy()
    else:
        matrix, flags = frame.homography @ tile.to_picture, cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        codes = cv2.warpPerspective(
            frame.pixels, matrix, tile.shape[::-1], None, flags, cv2.BORDER_REPLICATE
        )
    if fields is not None:
        factor = frame.factor
        _displace(frame.pixels, frame.homography, fields, factor, tile, codes)
    return codes


def displace_proxy(proxy: Codes, fields: Fields) -> Codes:
    """Return an aligned proxy with its moving parts put back where the reference has them."""
    codes = proxy.copy()
    _displace(proxy, None, fields, 1, Tile.whole(proxy.shape), codes)
    return codes


def coverage(frame: Frame, tile: Tile) -> Floats:
    """Return 1 where `frame` has data for a tile, and 0 where the camera had turned away."""
    covered = np.ones(tile.shape, np.float32)
    if frame.homography is not None:
        _cover(frame.homography @ tile.to_picture, frame.pixels.shape[:2], covered)
    return covered


def _displace(
    picture: Codes, homography: Matrix | None, fields: Fields, factor: int, tile: Tile, codes: Codes
) -> None:
    """Resample the displaced pixels of `codes`, and leave the others as they are."""
    if not tile.touches(fields.displaced, factor * CELL):
        return
    targets = np.empty(tile.shape[0] * tile.shape[1], np.uint32)
    width = 512  # The pixels are listed in rows of this length, since OpenCV limits a row's.
    sources = np.zeros((len(targets) // width + 1, width, 2), np.float32)
    matrix = np.eye(3) if homography is None else homography
    bounds = tile.top, tile.left, tile.bottom, tile.right
    count = _locate(
        fields.displacement, (factor, CELL), bounds, matrix, targets, sources.reshape(-1, 2)
    )
    used = sources[: count // width + 1]
    values = cv2.remap(picture, used, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    pixel = f"V{3 * codes.itemsize}"  # numpy moves whole pixels faster than their channels.
    codes.view(pixel).put(targets[:count], values.view(pixel))


@lean_kernel
def _cover(h: Matrix, shape: tuple[int, int], covered: Floats) -> None:
    for y in range(covered.shape[0]):
        for x in range(covered.shape[1]):
            u, v = _project(h, x, y)
            covered[y, x] = -0.5 <= u <= shape[1] - 0.5 and -0.5 <= v <= shape[0] - 0.5


@lean_kernel
def _locate(
    d: Floats,
    scales: tuple[int, int],
    bounds: tuple[int, int, int, int],
    h: Matrix,
    targets: Codes,
    sources: Floats,
) -> int:
    """List the displaced pixels within `bounds`, and where each lies in the frame."""
    (top, left, bottom, right), factor, side = bounds, scales[0], scales[0] * scales[1]
    count, per_pixel = 0, 1 / side
    for y in range(top, bottom):
        v = min(max((y + 0.5) * per_pixel - 0.5, 0), d.shape[0] - 1)
        for x in range(left, right):
            u = min(max((x + 0.5) * per_pixel - 0.5, 0), d.shape[1] - 1)
            own = d[np.uint32(v + 0.5), np.uint32(u + 0.5)]
            if own[0] != 0 or own[1] != 0:
                dx, dy = _interpolate(d, u, v, own)
                sources[count, 0], sources[count, 1] = _project(h, x + factor * dx, y + factor * dy)
                targets[count] = (y - top) * (right - left) + x - left
                count += 1
    return count


@lean_kernel
def _interpolate(d: Floats, u: float, v: float, own: Floats) -> tuple[float, float]:
    """Interpolate d at cell (u, v), but not across the outline of a moving thing."""
    dx, dy = float(own[0]), float(own[1])
    for row in range(int(v), min(int(v) + 2, d.shape[0])):
        for column in range(int(u), min(int(u) + 2, d.shape[1])):
            off_x, off_y = d[row, column, 0] - own[0], d[row, column, 1] - own[1]
            if abs(off_x) + abs(off_y) < SAME_SURFACE:
                share = (1 - abs(row - v)) * (1 - abs(column - u))
                dx, dy = dx + share * off_x, dy + share * off_y
    return dx, dy


@lean_kernel
def _project(h: Matrix, x: float, y: float) -> tuple[float, float]:
    w = h[2, 0] * x + h[2, 1] * y + h[2, 2]
    return (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
