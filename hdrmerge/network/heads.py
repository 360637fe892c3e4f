"""What goes into the network's convolutions, and what is made of their output.

Planes are batch x `inputs.PLANES` x height x width, and clip levels batch x 3. Both heads work in
float32, and hand the convolutions small numbers only, so half precision cannot overflow.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from hdrmerge.imaging.colour import MU
from hdrmerge.network.inputs import MOST_NOISE

Decoder = Callable[[Tensor], Tensor]

GAMMA = 2.2
KNEE = 1e-3  # The radiance at which `compress` turns from linear to logarithmic.


def compress(radiance: Tensor) -> Tensor:
    """The paper's mu-law (equation 7) for a bracket that clips near 5, continued beyond it."""
    return torch.log1p(radiance / KNEE) / math.log1p(MU)


def expand(compressed: Tensor) -> Tensor:
    return torch.expm1(compressed * math.log1p(MU)) * KNEE


class Direct:
    """The paper's: each frame as LDR and HDR values (equation 1), and a sigmoid for the result."""

    inputs, outputs = 6, 3

    def encode(self, planes: Tensor, clip_levels: Tensor) -> tuple[Tensor, Decoder]:
        """Return batch x 3 streams x `inputs` x height x width, and the way back to radiance."""
        radiance = _streams(planes)[0]
        levels = clip_levels[:, :, None, None, None]
        streams = torch.cat([_as_codes(radiance, levels), radiance / levels[:, :1]], dim=2)
        return streams, lambda output: torch.sigmoid(output) * clip_levels[:, :1, None, None]


class Correction:
    """Moves the classical merge towards a stream or its own blur, and adds a small residual."""

    inputs, outputs = 16, 16  # One output is unused: tensor cores take channels in eights.
    RELUCTANCE = 3.0  # An output of zero stays close to the classical merge.
    RESIDUAL = 0.05
    CONTRAST = 60  # Differences of the size of noise come out near 1.

    def encode(self, planes: Tensor, clip_levels: Tensor) -> tuple[Tensor, Decoder]:
        radiance, noise, trust = _streams(planes)
        classical, pulls = self._pulls(planes, radiance)
        precision = noise**-2
        total = precision.sum(dim=1, keepdim=True)
        scale = planes[:, None, 1:2] + KNEE
        features = [
            _as_codes(radiance, clip_levels[:, :, None, None, None]) - 0.5,
            classical[:, None] + pulls[:, :3] - 0.5,
            _asinh(self.CONTRAST * pulls[:, :3]) / 2,
            _asinh(self.CONTRAST * pulls[:, 3:]),
            torch.log((noise / scale).clamp(1e-3, 10)) / 3 + 1,
            torch.log((total.rsqrt() / scale).clamp(1e-3, 10)) / 3 + 1,
            precision / total,
            trust,
        ]
        streams = torch.cat([each.expand(-1, 3, -1, -1, -1) for each in features], dim=2)
        return streams, partial(self._decode, classical, pulls)

    def _decode(self, classical: Tensor, pulls: Tensor, output: Tensor) -> Tensor:
        odds = torch.exp(output[:, :12].clamp(max=20) - self.RELUCTANCE).unflatten(1, (4, 3))
        change = (odds * pulls).sum(dim=1) / (1 + odds.sum(dim=1))
        return expand(classical + change + self.RESIDUAL * output[:, 12:15])

    @staticmethod
    def _pulls(planes: Tensor, radiance: Tensor) -> tuple[Tensor, Tensor]:
        """Return the compressed classical merge, and the way to each stream and to its blur."""
        classical = compress(planes[:, :3])
        blurred = _box_sum(classical) / _box_sum(torch.ones_like(classical[:1, :1]))
        targets = torch.cat([compress(radiance), blurred[:, None]], dim=1)
        return classical, targets - classical[:, None]


HEADS: dict[str, Direct | Correction] = {"direct": Direct(), "correction": Correction()}


def _streams(planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the radiance, noise and trust of the three streams."""
    radiance, noise, trust = planes[:, 3:].unflatten(1, (3, 5)).split([3, 1, 1], dim=2)
    silent = (noise > MOST_NOISE / 2) & (radiance == 0)  # Frames too dark to have any weight.
    return torch.where(silent, planes[:, None, :3], radiance), noise, trust


def _box_sum(values: Tensor) -> Tensor:
    """Sum squares of 3 x 3. On a CPU, torch's pooling takes far longer."""
    padded = functional.pad(values, (1, 1, 1, 1))
    rows = padded[:, :, :-2] + padded[:, :, 1:-1] + padded[:, :, 2:]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]


def _asinh(values: Tensor) -> Tensor:
    """torch's own takes one value at a time on a CPU."""
    return (values.abs() + (values * values + 1).sqrt()).log().copysign(values)


def _as_codes(radiance: Tensor, clip_levels: Tensor) -> Tensor:
    return ((radiance / clip_levels).clamp(1e-30, 1).log() / GAMMA).exp()  # faster than a power
