"""The MRF over a whole bracket: outwards from the reference, one frame at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from hdrmerge.bracket import Bracket
from hdrmerge.merging import mrf
from hdrmerge.merging.blend import Blend
from hdrmerge.merging.compare import Guide, Pair, compare
from hdrmerge.merging.displacement import to_cells, to_pixels
from hdrmerge.merging.fields import Fields, Motion
from hdrmerge.merging.fill import hidden_highlights
from hdrmerge.merging.sensor import Sensor
from hdrmerge.merging.trust import trust
from hdrmerge.merging.warp import displace_proxy
from hdrmerge.parallel import thread_map

FEWEST_CELLS = 3  # A displaced area that is narrower than this has matched by chance.


def deghost(bracket: Bracket, sensors: Sequence[Sensor]) -> Motion:
    """Find where each frame shows what the reference shows."""
    sides = [side for side in bracket.sides if side]
    motions = thread_map(lambda side: _follow(bracket, sensors, side), sides, "Removing ghosts")
    fields = {index: found for motion in motions for index, found in motion.fields.items()}
    return Motion(fields, motions[0].fill)


def _follow(bracket: Bracket, sensors: Sequence[Sensor], side: range) -> Motion:
    """Compare each frame of one side with the blend of those before it.

    The reference alone would not do: it says little about a frame that is many stops away.
    """
    reference = sensors[bracket.reference_index]
    blend = Blend(bracket.reference.proxy, reference)
    ceiling = np.full(bracket.reference.proxy.shape[:2], reference.ceiling, np.float32)
    guide, found = Guide(blend.radiance(), ceiling, reference), {}
    for index in side:
        sensor = sensors[index]
        codes, covered = bracket.frames[index].aligned_proxy()
        pair = compare(guide, codes, covered, sensor)
        fields = found[index] = _fields(pair, guide.sensor.ceiling / sensor.ceiling)
        if index == len(sensors) - 1:
            return Motion(found)
        blend.add(displace_proxy(codes, fields), sensor, fields.trust)
        np.maximum(ceiling, ~fields.occluded * np.float32(sensor.ceiling), out=ceiling)
        guide = Guide(blend.radiance(), ceiling, sensor)
    return Motion(found, hidden_highlights(guide, reference))


def _fields(pair: Pair, exposure_ratio: float) -> Fields:
    match = mrf.estimate(pair)
    moved = (match.d[..., 0] != 0) | (match.d[..., 1] != 0)
    square = np.ones((FEWEST_CELLS, FEWEST_CELLS), np.uint8)
    seen = moved & (to_cells(match.occluded.astype(np.float32)) < 1)
    displaced = cv2.dilate(cv2.erode(seen.view(np.uint8), square), np.ones((5, 5), np.uint8)).view(bool) & moved
    chance = to_pixels((moved & ~displaced).view(np.uint8), pair.cap.shape, cv2.INTER_NEAREST) > 0
    factor = trust(match, pair.saturated, exposure_ratio) * ~chance
    return Fields(match.d * displaced[..., None], displaced, match.occluded | chance, pair.saturated, factor)
