"""AHDRNet, from Yan et al., "Attention-guided Network for Ghost-free HDR Imaging" (CVPR 2019)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hdrmerge.network.architecture import Architecture
from hdrmerge.network.heads import HEADS


class AHDRNet(nn.Module):
    """From the planes of `inputs.gather` to radiance. Sides are multiples of `shrink`."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.head = architecture, HEADS[architecture.head]
        width, theirs = architecture.channels, architecture.authors_layout
        area, stacked = architecture.shrink**2, architecture.blocks * width
        activation = nn.LeakyReLU(0.01, inplace=True) if theirs else nn.ReLU(inplace=True)
        hidden = 2 * width if theirs else width
        self.encoder = nn.Sequential(_conv(self.head.inputs * area, width), activation)
        self.attention = nn.ModuleList(
            nn.Sequential(_conv(2 * width, hidden), activation, _conv(hidden, width), nn.Sigmoid())
            for _ in ("darker", "brighter")
        )
        self.merge = _conv(3 * width, width)
        self.blocks = nn.ModuleList(DenseBlock(architecture) for _ in range(architecture.blocks))
        fusion = (
            [nn.Conv2d(stacked, width, 1), _conv(width, width)]
            if theirs
            else [_conv(stacked, width)]
        )
        self.fusion = nn.Sequential(*fusion)
        # A ReLU before a last layer that starts at zero could die before anything is learned.
        bend = nn.Identity() if theirs else nn.LeakyReLU(0.1, inplace=True)
        self.output = nn.Sequential(
            _conv(width, width), bend, _conv(width, self.head.outputs * area)
        )
        for parameter in self.output[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, planes: Tensor, clip_levels: Tensor) -> Tensor:
        streams, decode = self.head.encode(planes, clip_levels)
        output = self.convolve(*map(self._fold, streams.unbind(1)))
        if self.architecture.shrink > 1:
            output = functional.pixel_shuffle(output, self.architecture.shrink)
        return decode(output.float())

    def convolve(self, darker: Tensor, reference: Tensor, brighter: Tensor) -> Tensor:
        """The paper's figure 2."""
        reference = self.encoder(reference)
        attended = [
            features * attention(torch.cat([features, reference], dim=1))  # equations 3 and 4
            for features, attention in zip(
                map(self.encoder, (darker, brighter)), self.attention, strict=True
            )
        ]
        features = [self.merge(torch.cat([attended[0], reference, attended[1]], dim=1))]
        for block in self.blocks:
            features.append(block(features[-1]))
        return self.output(self.fusion(torch.cat(features[1:], dim=1)) + reference)  # equation 6

    def _fold(self, stream: Tensor) -> Tensor:
        if self.architecture.shrink > 1:
            stream = functional.pixel_unshuffle(stream, self.architecture.shrink)
        weight = self.merge.weight  # Its precision and layout suit the device.
        layout = torch.contiguous_format if weight.is_contiguous() else torch.channels_last
        return stream.to(dtype=weight.dtype, memory_format=layout)


class DenseBlock(nn.Module):
    """A dilated residual dense block: the paper's figure 5."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, growth, layers = architecture.channels, architecture.growth, architecture.layers
        self.layers = nn.ModuleList(_conv(width + i * growth, growth, 2) for i in range(layers))
        self.squeeze = nn.Conv2d(width + layers * growth, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        stacked = features
        for layer in self.layers:
            stacked = torch.cat([stacked, layer(stacked).relu_()], dim=1)
        return self.squeeze(stacked) + features


def _conv(inputs: int, outputs: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation)
