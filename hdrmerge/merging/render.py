"""The whole picture, from tiles: in Rec.709 and upright."""

import math
from typing import Self

import numpy as np

from hdrmerge.imaging.arrays import Floats
from hdrmerge.imaging.bracket import Frame
from hdrmerge.imaging.orientation import as_the_sensor_saw, turned_shape
from hdrmerge.merging.blend import Blend
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile
from hdrmerge.runtime.kernels import kernel
from hdrmerge.runtime.memory import release_freed_memory
from hdrmerge.runtime.parallel import spans, thread_map
from hdrmerge.runtime.progress import track

# Larger tiles leave the processor's cache, and smaller ones cost more calls. With a width of 1024,
# the pixels of a column would compete for one place in that cache.
TILE_SHAPE = 256, 1040
LARGE = 3_000_000  # pixels. A smaller result fits in the memory that the MRF has freed.
TURN = 2  # Frames that are on disk are decoded and blended this many at a time.


class Canvas:
    """The result, painted in the reference's sensor orientation and primaries."""

    def __init__(self, reference: Frame) -> None:
        if math.prod(reference.shape) > LARGE:
            release_freed_memory()
        orientation = reference.tags.orientation
        self.pixels = np.empty((*turned_shape(reference.shape, orientation), 3), np.float32)
        self._sensor_view = as_the_sensor_saw(self.pixels, orientation)
        to_rec709 = np.eye(3) if reference.to_rec709 is None else reference.to_rec709
        self._to_rec709 = tuple(to_rec709.astype(np.float32).ravel())

    @classmethod
    def of(cls, stack: Stack) -> Self:
        """Return a canvas with the classical merge on it."""
        canvas, tiles = cls(stack.bracket.reference), stack.whole.split(*TILE_SHAPE)
        if stack.bracket.on_disk:
            canvas._paint_blends(stack, _blend_in_turns(stack))
        else:
            thread_map(lambda tile: canvas.paint(tile, stack.radiance(tile)), tiles, "Blending")
        return canvas

    def paint(self, tile: Tile, radiance: Floats) -> None:
        target = self._sensor_view[tile.area]
        if abs(target.strides[0]) < abs(target.strides[1]):  # Write in the order of its memory.
            target, radiance = target.swapaxes(0, 1), radiance.swapaxes(0, 1)
        _transform(radiance, self._to_rec709, target)

    def _paint_blends(self, stack: Stack, blends: dict[Tile, Blend]) -> None:
        """Use up `blends` in the order of the result's memory, which takes the place of theirs."""
        tiles = sorted(blends, key=self._address)
        for part in spans(len(tiles), len(tiles) // 8 + 1):
            release_freed_memory()
            thread_map(lambda t: self.paint(t, stack.finish(blends.pop(t), t)), tiles[part])

    def _address(self, tile: Tile) -> int:
        return self._sensor_view[tile.area].ctypes.data


def render(stack: Stack) -> Floats:
    """Return the classical merge: Jinno and Okuda's equation 3, over the whole picture.

    It is upright, height x width x RGB float32 in Rec.709, and 1.0 is the level at which the middle
    exposure clips.
    """
    return Canvas.of(stack).pixels


def _blend_in_turns(stack: Stack) -> dict[Tile, Blend]:
    """Return the blend of every tile, with only a few frames in memory at a time."""
    blends: dict[Tile, Blend] = {}

    def take_turn(indices: list[int]) -> None:
        decoded, tiles = stack.decoded(indices), stack.whole.split(*TILE_SHAPE)
        added = thread_map(lambda tile: decoded.blend(tile, indices, blends.get(tile)), tiles)
        blends.update(zip(tiles, added, strict=True))

    turns = spans(len(stack.order), TURN)
    for turn in track(turns, "Blending", len(turns)):
        take_turn(stack.order[turn])
    return blends


@kernel
def _transform(source: Floats, m: tuple[np.float32, ...], target: Floats) -> None:
    """Multiply each pixel by the matrix `m`, given row by row."""
    for y in range(target.shape[0]):
        for x in range(target.shape[1]):
            r, g, b = source[y, x, 0], source[y, x, 1], source[y, x, 2]
            target[y, x, 0] = m[0] * r + m[1] * g + m[2] * b
            target[y, x, 1] = m[3] * r + m[4] * g + m[5] * b
            target[y, x, 2] = m[6] * r + m[7] * g + m[8] * b
