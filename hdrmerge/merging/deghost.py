"""The MRF over a whole bracket: outwards from the reference, one frame at a time."""

from collections.abc import Sequence

import cv2
import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.bracket import Bracket
from hdrmerge.merging import mrf
from hdrmerge.merging.blend import Blend
from hdrmerge.merging.compare import Guide, Pair
from hdrmerge.merging.fields import Fields, Motion
from hdrmerge.merging.sensor import Sensor
from hdrmerge.merging.tune import P
from hdrmerge.merging.warp import displace
from hdrmerge.parallel import thread_map


def deghost(bracket: Bracket, sensors: Sequence[Sensor]) -> Motion:
    reference = bracket.reference_index
    sides = range(reference - 1, -1, -1), range(reference + 1, len(sensors))
    (darker, guide), (brighter, _) = thread_map(
        lambda side: _follow(bracket, sensors, side), sides, "Removing ghosts"
    )
    return Motion(darker | brighter, _fill(guide, sensors[reference], sensors[0]) if P.fill else None)


def _follow(bracket: Bracket, sensors: Sequence[Sensor], side: range) -> tuple[dict[int, Fields], Guide]:
    proxy, sensor = bracket.reference.proxy, sensors[bracket.reference_index]
    blend = Blend(*proxy.shape[:2])
    blend.add(proxy, np.ones(proxy.shape[:2], np.float32), sensor)
    ceiling = np.full(proxy.shape[:2], sensor.ceiling, np.float32)
    guide = Guide(blend.radiance(sensors[0]), ceiling, sensor)
    found = {}
    for index in side:
        sensor = sensors[index]
        codes, covered = bracket.frames[index].aligned_proxy()
        pair = Pair.of(guide, codes, covered, sensor)
        d, occluded, error = mrf.solve(pair)
        ratio = guide.sensor.ceiling / sensor.ceiling
        excess = np.maximum(cv2.GaussianBlur(np.minimum(error, 100), (P.blur, P.blur), 0) - P.dead, 0)
        trust = 1 / (1 + np.float32(P.kap * (1 + ratio)) * excess)
        if P.erode:
            near = cv2.dilate(occluded.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
            trust[near] *= 0.3
        trust[occluded] = 0
        found[index] = Fields(d, occluded, trust)
        if index != len(sensors) - 1:
            blend.add(displace(codes, d), trust, sensor)
            np.maximum(ceiling, sensor.ceiling, out=ceiling, where=~occluded)
            guide = Guide(blend.radiance(sensors[0]), ceiling, sensor)
    return found, guide


def _fill(guide: Guide, reference: Sensor, darkest: Sensor) -> Floats | None:
    r = guide.radiance
    highest = np.maximum(np.maximum(r[..., 0], r[..., 1]), r[..., 2])
    hidden = (highest >= guide.ceiling) & (guide.ceiling < darkest.ceiling)
    shown = (highest >= reference.ceiling) & ~hidden
    if not hidden.any() or not shown.any():
        return None
    estimate = np.exp(_spread(np.log(r + 1e-6), shown))
    return estimate * cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8))[..., None]


def _spread(values: Floats, known: Mask) -> Floats:
    weight = known.astype(np.float32)[..., None]
    levels = [np.dstack([values * weight, weight])]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    for level in reversed(levels):
        total = level + P.fill * 0.1 * cv2.pyrUp(total, dstsize=level.shape[1::-1])
    return total[..., :3] / np.maximum(total[..., 3:], 1e-30)
