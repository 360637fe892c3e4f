"""A bracket ready to blend, any tile at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hdrmerge.arrays import Codes, Floats
from hdrmerge.bracket import Bracket
from hdrmerge.merging.blend import Blend
from hdrmerge.merging.fields import Motion
from hdrmerge.merging.sensor import Sensor
from hdrmerge.merging.tile import Tile
from hdrmerge.merging.warp import coverage, sample

Layer = tuple[Codes, Sensor, Floats]  # One frame's part of a tile: what `Blend.add` takes.


@dataclass(frozen=True, eq=False)
class Stack:
    """Frames with all that is known of their exposure and motion."""

    bracket: Bracket
    sensors: Sequence[Sensor]
    motion: Motion

    @property
    def whole(self) -> Tile:
        return Tile.whole(self.bracket.reference.pixels.shape)

    @property
    def factor(self) -> int:
        """How many times smaller than the picture the fields are."""
        return self.bracket.reference.factor

    def layer(self, index: int, tile: Tile) -> Layer:
        frame, fields = self.bracket.frames[index], self.motion.fields.get(index)
        trust = tile.enlarge(fields.trust, self.factor) if fields else coverage(frame, tile)
        return sample(frame, tile, fields), self.sensors[index], trust

    def layers(self, tile: Tile) -> Iterator[Layer]:
        """Yield the reference's layer, then the darker frames' and the brighter frames'."""
        darker, brighter = self.bracket.sides
        for index in (self.bracket.reference_index, *darker, *brighter):
            yield self.layer(index, tile)

    def blend(self, layers: Iterator[Layer], tile: Tile) -> Blend:
        """Blend layers of which the first is the reference's."""
        blend = Blend(*next(layers))
        for layer in layers:
            blend.add(*layer)
        fill = self.motion.fill
        if fill is not None and tile.touches(fill, self.factor):
            blend.fill(tile.enlarge(fill, self.factor))
        return blend

    def radiance(self, tile: Tile) -> Floats:
        """Return the classical merge of a tile, in the frames' own primaries."""
        return self.blend(self.layers(tile), tile).radiance()
