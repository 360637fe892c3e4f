"""From the MRF's match to the fields that the blend takes.

A mismatch too small to count as occlusion still shows if the frame outweighs the guide. So its
square is added to the frame's noise variance, and the weight falls as a noisier frame's would.
"""

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Floats, Mask
from hdrmerge.imaging.statistics import median
from hdrmerge.merging.areas import connected, grow, shave
from hdrmerge.merging.cells import cells_with, pixels_of, to_cells, to_pixels
from hdrmerge.merging.deghost.compare import Guide
from hdrmerge.merging.deghost.displacement import CHANNEL_WEIGHTS
from hdrmerge.merging.deghost.mrf import Match
from hdrmerge.merging.fields import Fields
from hdrmerge.merging.tables import FrameTables, smooth_step

# Mismatch is in units of the pair's noise variance.
NOISE_ALONE = 1.4  # A 3 x 3 mean of squared errors is seldom higher without motion.
FAINT = 1.5  # Factor on a mismatch that shows only after smoothing,
FAINT_ALLOWANCE = 4.0  # beyond this many times its median.
DISPLACED = 0.15  # Any displaced pixel is a little off.
RAGGED = 1.5  # Where d jumps from cell to cell, it has matched look-alikes, not the same thing.

FEATHER = 7  # cells
MOVED_OUTLINE = 0.3  # A black area has moved if this share of its outline has.

DISAGREEMENT = 1  # deviations, beyond which a still, brighter frame loses weight
WELL_EXPOSED = 5, 12  # times the error of the black level: from not at all to wholly


def judge(match: Match, saturated: Mask, guide: Guide, tables: FrameTables, factor: int) -> Fields:
    """Return the fields of the frame that has `tables`. `factor` is the proxy's reduction."""
    exposure_ratio, shape = guide.tables.ceiling / tables.ceiling, saturated.shape
    trust: Floats = np.ones(shape, np.float32)
    silhouettes = np.zeros_like(match.displaced)
    if match.changes.moving.any():
        # The frame's share of the pair's variance is about 1 / (1 + exposure_ratio).
        harm = np.float32(1 + exposure_ratio) * _mismatch(match, saturated, factor)
        # A brighter frame can only mislead where the guide says that it must be clipped.
        trust = ~(match.occluded | (saturated & (exposure_ratio > 1))) / (1 + harm)
        # What differs far from any motion is noise or the camera's rendering, and as likely the
        # guide's as the frame's.
        calm = ~grow(match.changes.moving, FEATHER // 2)
        trust = np.maximum(trust, _feathered(calm, FEATHER, shape))
        if exposure_ratio > 1 and (silhouettes := _silhouettes(match, guide)).any():
            trust *= _feathered(~silhouettes, 3, shape)
    if exposure_ratio > 1 and tables.twist:
        trust *= to_pixels(_agreement(match, guide, tables.twist), shape)
    return Fields(match.d, match.displaced, match.occluded, saturated, trust, silhouettes)


def taking_over(fields: Fields, taken: Mask, coverage: Floats) -> Fields:
    """Return the fields of a frame that replaces the guide in the cells `taken`."""
    shape, reach = coverage.shape, grow(taken, FEATHER // 2)
    takeover = _feathered(taken, FEATHER, shape) * coverage
    trust = np.maximum(fields.trust * ~pixels_of(reach & fields.displaced, shape), takeover)
    occluded = fields.occluded & (~pixels_of(reach, shape) | (coverage == 0))
    d, displaced = fields.displacement * ~reach[..., None], fields.displaced & ~reach
    return Fields(
        d, displaced, occluded, fields.saturated, trust, fields.silhouettes & ~reach, takeover
    )


def _silhouettes(match: Match, guide: Guide) -> Mask:
    """Return the cells of moving things that are mere noise in the guide.

    Anything dark matches them, so a brighter frame would paint them with patches.
    """
    level = cv2.blur(to_cells(guide.level), (3, 3))
    black = shave(level < guide.tables.noise_floor, 1)
    if not black.any():
        return black
    count, labels = connected(black)
    outline = black & ~shave(black, 1)
    moved = np.bincount(labels[outline & grow(match.changes.changed, 3)], minlength=count)
    return grow((moved > MOVED_OUTLINE * np.bincount(labels[outline], minlength=count))[labels], 1)


def _agreement(match: Match, guide: Guide, twist: float) -> Floats:
    """Return, for each cell, how far a brighter frame's light may count beside the guide's.

    Flare and local tone mapping lift a bright frame's shadows. Where the guide is well exposed,
    it is the better witness.
    """
    change = cv2.blur(cv2.transform(match.errors.residual, CHANNEL_WEIGHTS[None]), (3, 3))
    level = to_cells(cv2.extractChannel(guide.radiance, 1)) / guide.tables.least_black_error
    belief = np.float32(twist) * smooth_step(level, *WELL_EXPOSED)
    excess = np.maximum(np.abs(change) - DISAGREEMENT, 0)
    return cv2.blur(1 / (1 + belief * excess * excess), (3, 3))


def _feathered(cells: Mask, width: int, shape: tuple[int, ...]) -> Floats:
    return to_pixels(cv2.boxFilter(cells.view(np.uint8), cv2.CV_32F, (width, width)), shape)


def _mismatch(match: Match, saturated: Mask, factor: int) -> Floats:
    """Return each proxy pixel's squared error beyond noise, in noise variances at full size.

    Those are `factor` times the proxy's: not the square, since neighbouring pixels share a
    camera's noise.
    """
    fine: Floats = cv2.GaussianBlur(match.errors.squared.clip(0, 100), (3, 3), 0)
    fine -= NOISE_ALONE
    wide = _faint(match.errors.residual, saturated) / factor + _doubt(match, factor)
    return cv2.scaleAdd(fine.clip(0, 100, fine), 1 / factor, to_pixels(wide, fine.shape), fine)


def _faint(residual: Floats, saturated: Mask) -> Floats:
    """Find ghosts that are weaker than the noise, but wider."""
    smooth = cv2.GaussianBlur(residual.clip(-5, 5), (5, 5), 1)
    power = cv2.transform(smooth * smooth, CHANNEL_WEIGHTS[None])
    samples = power[::4, ::4][~cells_with(saturated)[::4, ::4]]
    usual = median(samples) if len(samples) else 0
    return FAINT * np.maximum(power - FAINT_ALLOWANCE * usual, 0)


def _doubt(match: Match, factor: int) -> Floats:
    """Return the mismatch to assume in each cell for being displaced, and more where d is ragged.

    The smaller the proxy, the more detail a look-alike can hide from it.
    """
    x, y = cv2.split(match.d)
    jumps = np.zeros_like(x)
    for cells, next_cells in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        step = np.abs(x[next_cells] - x[cells]) + np.abs(y[next_cells] - y[cells])
        jumps[cells] += np.minimum(step / 2, 1) ** 2
    ragged = RAGGED * factor**2 * cv2.GaussianBlur(jumps, (9, 9), 2)
    return ragged + np.float32(DISPLACED) * match.displaced
