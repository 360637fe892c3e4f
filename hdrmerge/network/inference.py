"""`--method ahdrnet`: the network over a picture of any size, in tiles that leave no seam."""

import logging

import torch
from torch import Tensor
from torch.nn import functional

from hdrmerge.arrays import Floats
from hdrmerge.errors import ResourceError
from hdrmerge.merging.render import Canvas
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile
from hdrmerge.network.devices import describe
from hdrmerge.network.inputs import clip_levels, gather
from hdrmerge.network.plan import Plan, make_plan
from hdrmerge.network.runner import Runner
from hdrmerge.parallel import thread_map

LIGHT_RADIUS = (
    4  # Where nothing moves, the mean over twice this radius stays the classical merge's.
)
SMALLEST_SIDE = 64  # A tile that does not fit the device's memory is halved, down to this.


def render(stack: Stack, runner: Runner) -> Floats:
    """Return the network's merge: upright, and in Rec.709."""
    canvas = Canvas(stack.bracket.reference)
    logging.getLogger("hdrmerge").info("Running AHDRNet on %s.", describe(runner.device))
    corrects = runner.architecture.head == "correction"
    plan = make_plan(stack, sparing=corrects and runner.device.type == "cpu")
    if plan.strength.min() < 1:
        canvas.paint_classical(stack)

    def paint_tile(tile: Tile) -> None:
        try:
            canvas.paint(tile, _radiance(stack, tile, plan, runner))
            return
        except torch.OutOfMemoryError:
            if max(tile.shape) <= SMALLEST_SIDE:
                raise ResourceError(
                    f"{describe(runner.device)} has too little free memory for the network. "
                    "Close other programs that use it, or give --device cpu."
                ) from None
        side = -(-max(tile.shape) // 8) * 4  # Half, and a multiple of any `shrink`.
        for part in tile.split(side, side):
            paint_tile(part)

    thread_map(paint_tile, plan.tiles, "Running the network")
    return canvas.pixels


def _radiance(stack: Stack, tile: Tile, plan: Plan, runner: Runner) -> Floats:
    """Return one tile, computed with a margin that holds all that it depends on."""
    area = tile.grown(runner.architecture.radius + 2 * LIGHT_RADIUS) & stack.whole
    moving, strength = (
        runner.upload(area.enlarge(f, stack.factor)) for f in (plan.moving, plan.strength)
    )

    def finish(network: Tensor, classical: Tensor) -> Tensor:
        if runner.architecture.head == "direct":
            return network
        kept = torch.lerp(_keep_light(network, classical), network, moving)
        return torch.lerp(classical, kept, strength)

    return runner.run(gather(stack, area), clip_levels(stack), finish)[tile.within(area)]


def _keep_light(network: Tensor, classical: Tensor) -> Tensor:
    """Keep the network's fine detail, with the classical merge's light and colour."""
    local = torch.cat([classical, network], dim=1)
    for size in [(1, 2 * LIGHT_RADIUS + 1), (2 * LIGHT_RADIUS + 1, 1)] * 2:
        local = functional.avg_pool2d(local, size, 1, (size[0] // 2, size[1] // 2))
    return network * (local[:, :3] + 1e-9) / (local[:, 3:] + 1e-9)
