"""Frames and fields brought into the reference's geometry, a tile at a time."""

from dataclasses import dataclass

import cv2
import numpy as np

from hdrmerge.arrays import Codes, Floats, Matrix
from hdrmerge.bracket import Frame, proxy_factor, rescale_homography
from hdrmerge.compiled import kernel
from hdrmerge.merging.mrf import CELL

SAME_SURFACE = 1.5  # Displacements closer than this, in proxy pixels, are interpolated.


@dataclass(frozen=True)
class Tile:
    """A rectangle of the result, in the sensor's orientation."""

    rows: slice
    columns: slice

    @property
    def area(self) -> tuple[slice, slice]:
        return self.rows, self.columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    @property
    def to_picture(self) -> Matrix:
        return np.array([[1.0, 0, self.columns.start], [0, 1, self.rows.start], [0, 0, 1]])

    def part_of(self, field: Floats, factor: int) -> Floats:
        """Return all that bears on this tile of a field that is `factor` times smaller."""
        rows, columns = (slice(max(s.start // factor - 1, 0), s.stop // factor + 2) for s in self.area)
        return field[rows, columns]

    def enlarge(self, field: Floats, factor: int) -> Floats:
        """Return this tile of a field that is `factor` times smaller than the picture."""
        offset = (1 / factor - 1) / 2
        to_field = np.array([[1 / factor, 0, offset], [0, 1 / factor, offset]]) @ self.to_picture
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return cv2.warpAffine(field, to_field, self.shape[::-1], None, flags, cv2.BORDER_REPLICATE)


def sample(frame: Frame, tile: Tile, displacement: Floats | None = None) -> Codes:
    """Return what `frame` shows of a tile, following the camera and then `displacement`."""
    factor = proxy_factor(*frame.pixels.shape[:2])
    if displacement is not None and tile.part_of(displacement, factor * CELL).any():
        return _remap(frame.pixels, tile, displacement, factor, frame.homography)
    if frame.homography is None:
        return np.ascontiguousarray(frame.pixels[tile.area])
    matrix, flags = frame.homography @ tile.to_picture, cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    return cv2.warpPerspective(frame.pixels, matrix, tile.shape[::-1], None, flags, cv2.BORDER_REPLICATE)


def coverage(frame: Frame, tile: Tile) -> Floats:
    """Return 1 where `frame` has data for a tile, and 0 where the camera had turned away."""
    covered = np.ones(tile.shape, np.float32)
    if frame.homography is not None:
        _cover(frame.homography @ tile.to_picture, frame.pixels.shape[:2], covered)
    return covered


def displace(proxy: Codes, displacement: Floats) -> Codes:
    """Return an aligned proxy with its moving parts put back where the reference has them."""
    if not displacement.any():
        return proxy
    whole = Tile(slice(0, proxy.shape[0]), slice(0, proxy.shape[1]))
    return _remap(proxy, whole, displacement, 1, None)


def _remap(picture: Codes, tile: Tile, displacement: Floats, factor: int, homography: Matrix | None) -> Codes:
    sources = np.empty((*tile.shape, 2), np.float32)
    corner = tile.rows.start, tile.columns.start
    _locate(displacement, factor, factor * CELL, corner, np.eye(3) if homography is None else homography, sources)
    return cv2.remap(picture, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


@kernel
def _cover(matrix: Matrix, shape: tuple[int, int], covered: Floats) -> None:
    for y in range(covered.shape[0]):
        for x in range(covered.shape[1]):
            w = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2]
            u = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]
            v = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]
            covered[y, x] = (u >= -0.5 * w) & (v >= -0.5 * w) & (u <= (shape[1] - 0.5) * w) & (v <= (shape[0] - 0.5) * w)


@kernel
def _locate(d: Floats, factor: int, cell: int, corner: tuple[int, int], h: Matrix, sources: Floats) -> None:
    """Find each pixel in the frame. Across the edge of a moving thing, d is not interpolated."""
    rows, columns = d.shape[:2]
    for y in range(sources.shape[0]):
        v = min(max((corner[0] + y + 0.5) / cell - 0.5, 0), rows - 1)
        for x in range(sources.shape[1]):
            u = min(max((corner[1] + x + 0.5) / cell - 0.5, 0), columns - 1)
            own_x, own_y = d[int(v + 0.5), int(u + 0.5), 0], d[int(v + 0.5), int(u + 0.5), 1]
            dx, dy = 0.0, 0.0
            if own_x != 0 or own_y != 0:
                for row in range(int(v), min(int(v) + 2, rows)):
                    for column in range(int(u), min(int(u) + 2, columns)):
                        off_x, off_y = d[row, column, 0] - own_x, d[row, column, 1] - own_y
                        if abs(off_x) + abs(off_y) < SAME_SURFACE:
                            share = (1 - abs(row - v)) * (1 - abs(column - u))
                            dx, dy = dx + share * off_x, dy + share * off_y
            px, py = corner[1] + x + factor * (own_x + dx), corner[0] + y + factor * (own_y + dy)
            w = 1 / (h[2, 0] * px + h[2, 1] * py + h[2, 2])
            sources[y, x, 0] = (h[0, 0] * px + h[0, 1] * py + h[0, 2]) * w
            sources[y, x, 1] = (h[1, 0] * px + h[1, 1] * py + h[1, 2]) * w
