"""Dense blocks for CUDA that concatenate nothing: a Triton kernel convolves in one shared buffer.

cuDNN takes only whole tensors, so each dense layer would first copy all that came before it.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor, nn

from hdrmerge.network.model import DenseBlock

CHUNK = 32  # Channels are read and written in multiples of this.
PIXELS, WARPS, STAGES = 128, 4, 4  # The shape of one program's work.


class FusedDenseBlock(nn.Module):
    """Gives what a half-precision `DenseBlock` with a growth of `CHUNK` gives, for one picture."""

    def __init__(self, block: DenseBlock) -> None:
        super().__init__()
        self.block = block

    def forward(self, features: Tensor) -> Tensor:
        _, channels, height, width = features.shape
        depth = self.block.squeeze.in_channels
        stacked = features.new_empty(1, height, width, depth).permute(0, 3, 1, 2)
        stacked[:, :channels] = features
        grid = (triton.cdiv(height * width, PIXELS),)
        for layer in self.block.layers:
            assert isinstance(layer, nn.Conv2d)
            weight = layer.weight.contiguous(memory_format=torch.channels_last)
            sizes = depth, layer.in_channels, CHUNK, PIXELS
            _dense_layer[grid](
                stacked,
                weight,
                layer.bias,
                height,
                width,
                *sizes,
                num_warps=WARPS,
                num_stages=STAGES,
            )
        return self.block.squeeze(stacked).add_(features)


@triton.jit(do_not_specialize=["height", "width"])
def _dense_layer(
    stacked: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    height: tl.int32,
    width: tl.int32,
    depth: tl.constexpr,
    inputs: tl.constexpr,
    chunk: tl.constexpr,
    pixels: tl.constexpr,
) -> None:
    """Write ReLU(3 x 3 convolution, dilated by 2) of the first `inputs` channels after them."""
    pixel = tl.program_id(0) * pixels + tl.arange(0, pixels)
    y, x, channel = pixel // width, pixel % width, tl.arange(0, chunk)
    here = stacked + pixel[:, None].to(tl.int64) * depth + channel[None, :]
    filters = weight + channel[None, :] * (9 * inputs) + channel[:, None]
    total = tl.zeros((pixels, chunk), tl.float32)
    for step in range(9 * inputs // chunk):
        tap, first = step // (inputs // chunk), step % (inputs // chunk) * chunk
        dy, dx = tap // 3 * 2 - 2, tap % 3 * 2 - 2
        inside = (y + dy >= 0) & (y + dy < height) & (x + dx >= 0) & (x + dx < width)
        values = tl.load(here + (dy * width + dx) * depth + first, inside[:, None], 0.0)
        total = tl.dot(values, tl.load(filters + step * chunk), total)
    total = tl.maximum(total + tl.load(bias + channel)[None, :], 0.0)
    tl.store(here + inputs, total.to(tl.float16), (y < height)[:, None])
