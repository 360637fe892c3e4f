"""The latest samples, held on the device, from which batches are drawn and augmented there."""

from typing import NamedTuple

import torch
from torch import Tensor

from hdrmerge.network.inputs import COLOURS, PLANES
from hdrmerge.network.training.samples import CROPS, Crops

MEMORY_BYTES = 2 << 30  # On a CUDA device, a third of what is free.


class Batch(NamedTuple):
    planes: Tensor
    clip_levels: Tensor
    truth: Tensor

    @classmethod
    def of(cls, squares: Tensor, clip_levels: Tensor) -> "Batch":
        """Split count x side x side x channels, as the workers make them."""
        planes = squares.permute(0, 3, 1, 2).float()
        return cls(planes[:, :PLANES], clip_levels, planes[:, PLANES:])


class Pool:
    """A ring of crops: new ones replace the oldest."""

    def __init__(self, side: int, device: torch.device, seed: int) -> None:
        memory = torch.cuda.mem_get_info()[0] // 3 if device.type == "cuda" else MEMORY_BYTES
        shape = side, side, PLANES + 3
        capacity = memory // (2 * side * side * shape[2] * CROPS) * CROPS
        self._squares = torch.empty(capacity, *shape, dtype=torch.float16, device=device)
        self._clip_levels = torch.empty(capacity, 3, device=device)
        self._swapped = torch.arange(shape[2], device=device)  # Red and blue exchanged.
        for red in (*COLOURS, PLANES):
            self._swapped[red], self._swapped[red + 2] = red + 2, red
        self._random = torch.Generator(device).manual_seed(seed)
        self.added = 0

    def add(self, crops: Crops) -> None:
        start = self.added % len(self._squares)
        for ring, values in ((self._squares, crops.planes), (self._clip_levels, crops.clip_levels)):
            tensor = torch.from_numpy(values)
            ring[start : start + CROPS].copy_(tensor.pin_memory() if ring.is_cuda else tensor, True)
        self.added += CROPS

    def draw(self, count: int, variant: int) -> Batch:
        """Return random crops. The bits of `variant` mirror them, turn them and swap colours."""
        held = min(self.added, len(self._squares))
        picks = torch.randint(held, (count,), generator=self._random, device=self._squares.device)
        squares = self._squares[picks].flip([axis for axis in (1, 2) if variant & axis])
        if variant & 4:
            squares = squares.transpose(1, 2)
        if variant & 8:
            squares = squares[..., self._swapped]
        return Batch.of(squares.contiguous(), self._clip_levels[picks])
