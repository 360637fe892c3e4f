"""Any bracket reduced to the three exposures that the network takes. Needs no torch."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Floats
from hdrmerge.merging.blend import Layer, blend_of
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile

# The planes of an input: the classical merge, then five for each of three streams (the darker
# frames, the reference, the brighter frames): R, G, B, their noise, and the MRF's trust.
PLANES = 18
COLOURS = 0, 3, 8, 13  # Where each R, G, B starts.
LEAST_TRUST = np.float32(1e-3)  # The network also sees what the MRF rejected.
MOST_NOISE = 1e4  # Stands for the infinite noise of a stream that has no weight.


def gather(stack: Stack, tile: Tile) -> Floats:
    """Return height x width x PLANES for a tile. Past a side, a sphere's other side follows.

    The reference clips at 1.0, as it does in training, whether or not it is the middle exposure.
    """
    width = stack.whole.right
    if tile.left < 0 or tile.right > width:
        shifts = range(tile.left // width * width, tile.right, width)
        parts = [replace(tile, left=tile.left - by, right=tile.right - by) for by in shifts]
        return np.hstack([gather(stack, part & stack.whole) for part in parts])
    reference = stack.layer(tile, stack.order[0], None)
    others = [stack.layer(tile, index, reference) for index in stack.order[1:]]
    darker_count = stack.bracket.reference_index
    darker, brighter = others[:darker_count], others[darker_count:]
    gain = reference_gain(stack)
    planes = [gain * stack.finish(blend_of([reference, *others]), tile)]
    absent = reference._replace(trust=np.zeros(tile.shape, np.float32))
    for layers in (darker or [absent], [reference], brighter or [absent]):
        planes += _stream(layers, gain)
    return cv2.merge(planes)


def reference_gain(stack: Stack) -> np.float32:
    """Return the factor from the merge's radiance to the network's."""
    return np.float32(stack.bracket.reference.exposure[1])


def clip_levels(stack: Stack) -> Floats:
    """Return the radiance at which the darkest frame of each stream clips."""
    frames, reference = stack.bracket.frames, stack.bracket.reference_index
    darkest = 0, reference, min(reference + 1, len(frames) - 1)
    return reference_gain(stack) / np.array([frames[index].exposure[1] for index in darkest])


def _stream(layers: Sequence[Layer], gain: np.float32) -> list[Floats]:
    """Return the radiance, the noise and the trust of the blend of `layers`."""
    ones = np.ones(layers[0].codes.shape[:2], np.float32)
    trusts = [ones if layer.trust is None else layer.trust for layer in layers]
    blend = blend_of(
        layer._replace(trust=trust + LEAST_TRUST)
        for layer, trust in zip(layers, trusts, strict=True)
    )
    darkest = max((layer.tables for layer in layers), key=lambda tables: tables.ceiling)
    noise = 1 / np.sqrt(blend.weight / gain**2 + MOST_NOISE**-2)
    return [gain * blend.radiance(darkest), noise, np.maximum.reduce(trusts)]
