"""Where the network runs, and how far its answer is believed there. Needs no torch."""

from dataclasses import dataclass

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Floats, Mask
from hdrmerge.merging.areas import grow, shave
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile

TILE_SHAPE = 768, 1024  # An estimated 2 GB on a GPU, at the paper's size.
CPU_TILE_SHAPE = 512, 512  # Smaller ones follow what moves more closely, and fit the cache better.
CPU_WHOLE_PIXELS = 3_200_000  # Of a larger picture, a CPU takes only what moves.
MUCH_MOTION = 0.05  # of the picture. In a still scene, a few per cent can pass for motion.
FEATHER = 8  # Pixels over which the network's part fades,
LEAST_FEATHER = 3  # and the least of that in proxy pixels.
NEAR = 2  # frames. Further from the reference, noise and flare are often taken for motion.


@dataclass(frozen=True, eq=False)
class Plan:
    """The tiles that the network takes, and two fields over the proxy, from 0 to 1."""

    tiles: list[Tile]
    relight: Floats  # 1 where the network may change the light and colour, and not just the detail
    strength: Floats  # The network's share of the result.


def make_plan(stack: Stack, on_cpu: bool) -> Plan:
    """Plan to correct what moves and, if that is much and frames were resampled, all the rest.

    A still scene is a measurement, which a network can only guess at.
    """
    moved, feather = _moved(stack), max(FEATHER // stack.factor, LEAST_FEATHER)
    strength = moving = _feathered(grow(moved, 2 * feather), feather)
    hand_held = any(frame.homography is not None for frame in stack.bracket.frames)
    affordable = not on_cpu or np.prod(stack.whole.shape) <= CPU_WHOLE_PIXELS
    if hand_held and affordable and moved.mean() > MUCH_MOTION:
        strength = np.ones_like(moving)
    if (kept := stack.motion.reference_trust) is not None:  # It knows only the reference's moment.
        strength = strength * _feathered(shave(kept == 1, feather), feather)
    tiles = stack.whole.split(*(CPU_TILE_SHAPE if on_cpu else TILE_SHAPE))
    needed = [_part_with(strength, tile, stack.factor) for tile in tiles]
    return Plan([tile for tile in needed if all(tile.shape)], moving, strength)


def plan_everything(stack: Stack) -> Plan:
    """Plan for a network that outputs the radiance itself."""
    everywhere = np.ones(stack.bracket.reference.proxy.shape[:2], np.float32)
    return Plan(stack.whole.split(*TILE_SHAPE), everywhere, everywhere)


def _part_with(field: Floats, tile: Tile, factor: int) -> Tile:
    """Return the part of a tile where a field over the proxy is not zero. It may be empty."""
    small = tile.reduced(factor, field)
    left, top, width, height = cv2.boundingRect((field[small.area] > 0).view(np.uint8))
    if not width:
        return Tile(0, 0, 0, 0)
    top, left = small.top + top - 1, small.left + left - 1
    even_top, even_left = (factor * each // 4 * 4 for each in (top, left))  # as `shrink` needs
    bottom, right = factor * (top + height + 3), factor * (left + width + 3)
    return tile & Tile(even_top, even_left, bottom, right)


def _moved(stack: Stack) -> Mask:
    """Return where the MRF found an area, not just an edge, displaced or occluded."""
    moved = np.zeros(stack.bracket.reference.proxy.shape[:2], bool)
    for index, fields in stack.motion.fields.items():
        if abs(index - stack.bracket.reference_index) <= NEAR:
            _, covered = stack.bracket.frames[index].aligned_proxy()
            moved |= shave((fields.displaced_pixels | fields.occluded) & covered, 2)
    return moved


def _feathered(mask: Mask, radius: int) -> Floats:
    return cv2.blur(mask.astype(np.float32), (2 * radius + 1,) * 2)
