"""The whole picture, from tiles: in Rec.709 and upright."""

from collections.abc import Callable

import cv2
import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Frame
from hdrmerge.merging.tile import Tile
from hdrmerge.parallel import thread_map

TILE_SHAPE = 128, 512  # The blend's sums for one tile stay in the processor's cache.

# For each EXIF orientation: whether the upright picture is transposed, then the steps along the
# rows and columns that lead back to the sensor's order.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, -1, 1),
    7: (True, -1, -1),
    8: (True, 1, -1),
}


def upright(picture: Floats, orientation: int) -> Floats:
    """Return a view of a picture in the sensor's orientation, turned as its tag asks."""
    transposed, down, across = _ORIENTATIONS[orientation]
    flipped = picture[::down, ::across]
    return flipped.swapaxes(0, 1) if transposed else flipped


class Canvas:
    """The result, painted in the reference's sensor orientation and primaries."""

    def __init__(self, reference: Frame) -> None:
        transposed, down, across = _ORIENTATIONS[reference.tags.orientation]
        self.pixels = np.empty(
            upright(reference.pixels, reference.tags.orientation).shape, np.float32
        )
        whole_pixels = self.pixels.view("V12")[..., 0]  # numpy moves these faster than channels.
        self._sensor_view = (whole_pixels.T if transposed else whole_pixels)[::down, ::across]
        self._to_rec709 = reference.to_rec709

    def paint(self, tile: Tile, radiance: Floats) -> None:
        if self._to_rec709 is not None:
            radiance = cv2.transform(radiance, self._to_rec709)
        self._sensor_view[tile.area] = np.ascontiguousarray(radiance).view("V12")[..., 0]

    def paint_all(self, radiance: Callable[[Tile], Floats]) -> None:
        everything = Tile.whole(self._sensor_view.shape).split(*TILE_SHAPE)
        thread_map(lambda tile: self.paint(tile, radiance(tile)), everything, "Blending")
