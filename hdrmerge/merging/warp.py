"""Frames brought into the reference's geometry, a tile at a time."""

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices, Matrix
from hdrmerge.imaging.bracket import Frame
from hdrmerge.imaging.channels import whole_pixels
from hdrmerge.merging.cells import CELL
from hdrmerge.merging.fields import Fields
from hdrmerge.merging.tile import Tile
from hdrmerge.merging.two_pass import resample
from hdrmerge.runtime.kernels import inlined, kernel

SAME_SURFACE = 1.5  # Displacements closer than this, in proxy pixels, are interpolated.


def sample(frame: Frame, tile: Tile, fields: Fields | None = None) -> Codes:
    """Return what `frame` shows of a tile, following the camera and the displacement field."""
    if frame.homography is None:
        codes = frame.pixels[tile.area].copy()
    else:
        codes = resample(frame.pixels, frame.homography @ tile.to_picture, tile.shape)
    if fields is not None:
        _displace(frame.pixels, frame.homography, fields, frame.factor, tile, codes)
    return codes


def source_of(frame: Frame, tile: Tile) -> Codes:
    """Return a rectangle of `frame` that holds all it shows of a tile where nothing moves."""
    if frame.homography is not None:
        tile = _footprint(frame.homography, tile)
    return frame.pixels[(tile & Tile.whole(frame.shape)).area]


def displace_proxy(proxy: Codes, fields: Fields) -> Codes:
    """Return an aligned proxy with its moving parts put back where the reference has them."""
    codes = proxy.copy()
    _displace(proxy, None, fields, 1, Tile.whole(proxy.shape), codes)
    return codes


def _footprint(homography: Matrix, tile: Tile) -> Tile:
    """Return a rectangle around where a tile lies in a frame. It may pass the frame's edges."""
    corners = [[(x, y) for x in (tile.left, tile.right) for y in (tile.top, tile.bottom)]]
    mapped = cv2.perspectiveTransform(np.array(corners, float), homography)[0]
    (left, top), (right, bottom) = mapped.min(axis=0), mapped.max(axis=0)
    return Tile(int(top), int(left), int(bottom), int(right)).grown(3)


def _displace(
    picture: Codes, homography: Matrix | None, fields: Fields, factor: int, tile: Tile, codes: Codes
) -> None:
    """Resample the displaced pixels of `codes`, and leave the others as they are."""
    if not tile.touches(fields.displaced, factor * CELL):
        return
    targets = np.empty(tile.shape[0] * tile.shape[1], np.uint32)
    width = 512  # The pixels are listed in rows of this length, since OpenCV limits a row's.
    sources = np.empty((len(targets) // width + 1, width, 2), np.float32)
    bounds = tile.top, tile.left, tile.bottom, tile.right
    points = sources.reshape(-1, 2)
    count = _locate(fields.displacement, (factor, CELL), bounds, targets, points)
    points[count : count + width] = 0
    used: Floats = sources[: count // width + 1]
    if homography is not None:
        used = cv2.perspectiveTransform(used, homography)
    if fields.wraps:
        used[..., 1].clip(1, len(picture) - 2, used[..., 1])  # The poles do not meet.
    border = cv2.BORDER_WRAP if fields.wraps else cv2.BORDER_REPLICATE
    values = cv2.remap(picture, used, None, cv2.INTER_CUBIC, borderMode=border)
    whole_pixels(codes).put(targets[:count], whole_pixels(values))


@kernel
def _locate(
    d: Floats,
    scales: tuple[int, int],
    bounds: tuple[int, int, int, int],
    targets: Indices,
    sources: Floats,
) -> int:
    """List the displaced pixels within `bounds`, and the (x, y) that each is displaced to."""
    (top, left, bottom, right), factor, side = bounds, scales[0], scales[0] * scales[1]
    count, per_pixel = 0, 1 / side
    for y in range(top, bottom):
        v = min(max((y + 0.5) * per_pixel - 0.5, 0), d.shape[0] - 1)
        for column in range(left // side, (right - 1) // side + 1):
            own = d[np.uint32(v + 0.5), min(column, d.shape[1] - 1)]
            if own[0] == 0 and own[1] == 0:
                continue
            for x in range(max(column * side, left), min(column * side + side, right)):
                u = min(max((x + 0.5) * per_pixel - 0.5, 0), d.shape[1] - 1)
                dx, dy = _interpolate(d, u, v, own)
                sources[count, 0], sources[count, 1] = x + factor * dx, y + factor * dy
                targets[count] = (y - top) * (right - left) + x - left
                count += 1
    return count


@inlined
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
