"""Untrained networks and their inputs, for tests."""

import torch
from scenes import bracket_of

from hdrmerge.imaging.response import Response, srgb
from hdrmerge.merging.align import align
from hdrmerge.merging.render import Canvas
from hdrmerge.merging.stack import Stack
from hdrmerge.network.architecture import Architecture
from hdrmerge.network.inference import correct
from hdrmerge.network.inputs import clip_levels, gather
from hdrmerge.network.model import AHDRNet

CPU = torch.device("cpu")


def tiny(**changes: object) -> Architecture:
    sizes = {"channels": 8, "blocks": 2, "layers": 2, "growth": 4, "head": "correction"}
    return Architecture(**sizes | changes)


def random_network(architecture: Architecture, seed: int = 0) -> AHDRNet:
    """Return a network in which every layer has an effect; a new one's last layer is zero."""
    torch.manual_seed(seed)
    model = AHDRNet(architecture)
    for parameter in model.parameters():
        if parameter.dim() == 4:
            torch.nn.init.kaiming_normal_(parameter, nonlinearity="linear")
    return model


def stack_of(shot) -> Stack:
    return Stack.deghosted(align(bracket_of(shot)), Response.of(srgb))


def inputs_of(shot) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the planes and the clip levels of a whole shot, as a batch of one."""
    stack = stack_of(shot)
    planes = torch.from_numpy(gather(stack, stack.whole)).permute(2, 0, 1)
    return planes[None], torch.from_numpy(clip_levels(stack))[None]


def render(stack, network):
    canvas = Canvas.of(stack)
    correct(canvas, stack, network)
    return canvas.pixels
