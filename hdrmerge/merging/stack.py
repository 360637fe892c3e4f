"""A bracket ready to blend: any tile, from any of its frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Bracket, proxy_factor
from hdrmerge.merging.blend import Blend
from hdrmerge.merging.fields import Motion
from hdrmerge.merging.sensor import Sensor
from hdrmerge.merging.warp import Tile, coverage, sample


@dataclass(frozen=True, eq=False)
class Stack:
    bracket: Bracket
    sensors: Sequence[Sensor]
    motion: Motion

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.bracket.reference.pixels.shape[:2]
        return height, width

    def radiance(self, tile: Tile) -> Floats:
        """Return the classical merge of a tile, in the frames' own primaries."""
        blend = Blend(*tile.shape)
        factor = proxy_factor(*self.shape)
        for index, frame in enumerate(self.bracket.frames):
            fields = self.motion.fields.get(index)
            if fields is None:
                blend.add(sample(frame, tile), coverage(frame, tile), self.sensors[index])
            elif tile.part_of(fields.trust, factor).any():
                codes = sample(frame, tile, fields.displacement)
                blend.add(codes, tile.enlarge(fields.trust, factor), self.sensors[index])
        fill = self.motion.fill
        if fill is not None and tile.part_of(fill, factor).any():
            blend.fill(tile.enlarge(fill, factor))
        return blend.radiance(self.sensors[0])
