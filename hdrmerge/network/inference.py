"""`--method ahdrnet`: the network over a picture of any size, in overlapping tiles."""

import logging
from dataclasses import replace

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Floats
from hdrmerge.merging.render import Canvas
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile
from hdrmerge.network.devices import describe
from hdrmerge.network.inputs import clip_levels, gather, reference_gain
from hdrmerge.network.loaded import LoadedNetwork
from hdrmerge.network.plan import Plan, make_plan, plan_everything
from hdrmerge.runtime.memory import reuse_large_arrays
from hdrmerge.runtime.parallel import thread_map

LIGHT_RADIUS = 4  # Where nothing moves, the mean over twice this stays the classical merge's.


def correct(canvas: Canvas, stack: Stack, network: LoadedNetwork) -> None:
    """Merge a bracket with Yan et al.'s AHDRNet.

    Args:
        canvas: The classical merge. It is painted over, except where the `Plan` leaves it.
        stack: The frames and the MRF's fields, from which the network's three inputs are blended.
        network: The weights, on their device.
    """
    if network.architecture.head == "direct":
        plan = plan_everything(stack)
    else:
        plan = make_plan(stack, on_cpu=network.device.type == "cpu")
    logging.getLogger("hdrmerge").info(
        "Running AHDRNet on %s, over %.0f %% of the picture%s.",
        describe(network.device),
        100 * plan.strength.mean(),
        "" if plan.tiles else ": nothing moves",
    )
    reuse_large_arrays()

    def paint_tile(tile: Tile) -> None:
        canvas.paint(tile, _radiance(stack, tile, plan, network))

    thread_map(lambda tile: network.in_parts(paint_tile, tile), plan.tiles, "Running the network")


def _radiance(stack: Stack, tile: Tile, plan: Plan, network: LoadedNetwork) -> Floats:
    """Return one tile, computed with a margin around it."""
    margin, limits = network.architecture.margin, stack.whole
    if stack.bracket.equirectangular:
        limits = replace(limits, left=-margin, right=limits.right + margin)
    area = tile.grown(margin) & limits
    planes = gather(stack, area)
    classical, predicted = planes[..., :3].copy(), network.run(planes, clip_levels(stack))
    if all(frame.is_grey for frame in stack.bracket.frames):
        predicted = cv2.transform(predicted, np.full((3, 3), 1 / 3))
    relight, strength = (area.enlarge(each, stack.factor) for each in (plan.relight, plan.strength))
    light, colour = _gains_to(classical, predicted)
    # A camera that twists its colours gives each frame its own, and the network would mix them.
    relit = predicted * (1 + np.float32(stack.tables[0].twist) * (colour - 1))
    predicted = _mix(predicted * light, relit, relight)
    return _mix(classical, predicted, strength)[tile.within(area)] / reference_gain(stack)


def _gains_to(classical: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Return smooth gains towards the classical merge: for light and colour, and colour alone."""
    box = np.full(2 * LIGHT_RADIUS + 1, 1, np.float32)
    tent, grey = np.convolve(box, box), np.ones((3, 3), np.float32)
    wanted = cv2.sepFilter2D(classical, -1, tent, tent) + 1e-9
    found = cv2.sepFilter2D(predicted, -1, tent, tent) + 1e-9
    gains = wanted / found
    return gains, gains * (cv2.transform(found, grey) / cv2.transform(wanted, grey))


def _mix(first: Floats, second: Floats, share: Floats) -> Floats:
    shares = cv2.merge([share] * 3)
    return first * (1 - shares) + second * shares
