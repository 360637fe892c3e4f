"""Muon for the inner convolutions and AdamW for the rest; a short run learns far more that way."""

import torch
from torch import Tensor

from hdrmerge.network.model import AHDRNet

RATE = 2e-3
# For weights that are trained already, in steps of this many pixels. Smaller steps are noisier.
FURTHER_RATE, FURTHER_PIXELS = 2e-4, 16 * 160**2
WARM_UP_STEPS = 50
DECAY_SHARE = 0.7  # Over this last share of a run, the rate falls linearly to zero.
WEIGHT_DECAY = 0.03


class Optimiser:
    def __init__(self, model: AHDRNet, trained: bool, pixels: int) -> None:
        further = FURTHER_RATE * min(pixels / FURTHER_PIXELS, 1) ** 0.5
        self._model, self._rate = model, further if trained else RATE
        last = model.output[-1].weight
        self._kernels = [p for p in model.parameters() if p.dim() == 4 and p is not last]
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        others = [p for p in model.parameters() if p.dim() != 4 or p is last]
        self._parts = {
            "muon": torch.optim.Muon(
                self._matrices, RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            "adam": torch.optim.AdamW(others, RATE, betas=(0.9, 0.99), weight_decay=0),
        }

    def step(self, number: int, progress: float) -> None:
        """Apply the gradients, and clear them. `progress` runs from 0 to 1."""
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        rate = self._rate * min((number + 1) / WARM_UP_STEPS, 1, (1 - progress) / DECAY_SHARE)
        for part in self._parts.values():
            part.param_groups[0]["lr"] = rate
            part.step()
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            if matrix.data_ptr() != kernel.data_ptr():  # On MPS, it is a copy and not a view.
                rows = kernel.detach().permute(0, 2, 3, 1)
                rows.copy_(matrix.view(rows.shape))
        self._model.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{index}/{key}": tensor
            for name, part in self._parts.items()
            for index, entry in part.state_dict()["state"].items()
            for key, tensor in entry.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = {name: part.state_dict() for name, part in self._parts.items()}
        for path, tensor in tensors.items():
            name, index, key = path.split("/")
            states[name]["state"].setdefault(int(index), {})[key] = tensor
        for name, part in self._parts.items():
            part.load_state_dict(states[name])


def _as_matrix(kernel: Tensor) -> Tensor:
    """Return a row for each filter. For a channels-last kernel, this is a view."""
    return kernel.permute(0, 2, 3, 1).flatten(1)
