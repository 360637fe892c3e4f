"""The whole picture, from tiles: in Rec.709 and upright."""

import cv2
import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Frame
from hdrmerge.channels import whole_pixels
from hdrmerge.memory import release_freed_memory
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile
from hdrmerge.orientation import as_the_sensor_saw, upright
from hdrmerge.parallel import thread_map

TILE_SHAPE = 192, 384  # The blend's sums for one tile stay in the processor's cache.


class Canvas:
    """The result, painted in the reference's sensor orientation and primaries."""

    def __init__(self, reference: Frame) -> None:
        release_freed_memory()
        orientation = reference.tags.orientation
        self.pixels = np.empty(upright(reference.pixels, orientation).shape, np.float32)
        self._sensor_view = as_the_sensor_saw(whole_pixels(self.pixels), orientation)
        self._to_rec709 = reference.to_rec709

    def paint(self, tile: Tile, radiance: Floats) -> None:
        if self._to_rec709 is not None:
            radiance = cv2.transform(radiance, self._to_rec709)
        self._sensor_view[tile.area] = whole_pixels(radiance)

    def paint_classical(self, stack: Stack) -> None:
        tiles = stack.whole.split(*TILE_SHAPE)
        thread_map(lambda tile: self.paint(tile, stack.radiance(tile)), tiles, "Blending")


def render(stack: Stack) -> Floats:
    """Return the classical merge."""
    canvas = Canvas(stack.bracket.reference)
    canvas.paint_classical(stack)
    return canvas.pixels
