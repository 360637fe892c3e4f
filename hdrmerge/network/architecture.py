"""The sizes and variants of AHDRNet. Needs no torch."""

from dataclasses import dataclass

LEAST_MARGIN = 24  # pixels


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """The defaults are the paper's network."""

    channels: int = 64
    blocks: int = 3  # dilated residual dense blocks
    layers: int = 6  # in each block
    growth: int = 32
    shrink: int = 1  # With 2, squares of four pixels become channels, and the work is a quarter.
    head: str = "direct"  # It outputs the radiance, or a "correction" to the classical merge.
    authors_layout: bool = False  # Their released code: wider attention, leaky units, 1 x 1 fusion.

    def __post_init__(self) -> None:
        if self.shrink not in (1, 2) or not (0 < self.blocks <= 32 and 0 < self.layers <= 32):
            raise ValueError("shrink is 1 or 2, and there are 1 to 32 blocks of 1 to 32 layers")

    @property
    def radius(self) -> int:
        """How far from a pixel the inputs that it depends on can lie; a multiple of `shrink`."""
        plain_convolutions = 7
        return (plain_convolutions + 2 * self.blocks * self.layers + 1) * self.shrink

    @property
    def margin(self) -> int:
        """The pixels of context around a tile.

        The outer half of the radius hardly bears on a correction. Tiles start at multiples of 4.
        """
        return self.radius if self.head == "direct" else max(self.radius // 8 * 4, LEAST_MARGIN)


ARCHITECTURES = {
    "compact": Architecture(channels=32, layers=4, growth=16, shrink=2, head="correction"),
    "full": Architecture(head="correction"),
    "paper": Architecture(),
}
