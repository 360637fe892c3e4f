"""How much of its weight a frame keeps where the MRF did not reject it.

A mismatch too small to count as occlusion still shows if the frame outweighs the guide. So its
square is added to the frame's noise variance, and the weight falls as that of a noisier frame would.
"""

import cv2
import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.merging.cells import to_cells, to_pixels
from hdrmerge.merging.mrf import Match

# Mismatch is in units of the pair's noise variance.
NOISE_ALONE = 1.4  # A 3 x 3 mean of squared errors is seldom higher without motion.
FAINT = 2.0  # Factor on a mismatch that shows only after smoothing,
FAINT_ALLOWANCE = 3.0  # beyond this many times its median.
DISPLACED = 0.15  # Any displaced pixel is a little off.
RAGGED = 2.0  # Where d jumps from cell to cell, it has matched look-alikes, not the same thing.


def trust(match: Match, saturated: Mask, exposure_ratio: float, factor: int) -> Floats:
    """Return the factor on a frame's weights; it has `exposure_ratio` times the guide's light."""
    mismatch = cv2.GaussianBlur(np.minimum(match.error, 100), (3, 3), 0)
    np.maximum(mismatch - NOISE_ALONE, 0, out=mismatch)
    mismatch += to_pixels(_faint(match.residual, saturated) + _doubt(match.d), mismatch.shape)
    # The frame's own share of the pair's variance is about 1 / (1 + exposure_ratio).
    # At full size, that variance is about `factor` times the proxy's (not its square: a camera's
    # noise is shared between neighbouring pixels).
    # A brighter frame can only mislead where the guide says that it must be clipped.
    usable = ~(match.occluded | saturated) if exposure_ratio > 1 else ~match.occluded
    return usable / (1 + np.float32((1 + exposure_ratio) / factor) * mismatch)


def _faint(residual: Floats, saturated: Mask) -> Floats:
    """Find ghosts that are weaker than the noise, but wider."""
    smooth = cv2.GaussianBlur(residual.clip(-5, 5), (5, 5), 1)
    power = cv2.transform(smooth * smooth, np.full((1, 3), 1 / 3))
    samples = power[::4, ::4][to_cells(saturated.view(np.uint8))[::4, ::4] == 0]
    usual = float(np.median(samples)) if len(samples) else 0
    return FAINT * np.maximum(power - FAINT_ALLOWANCE * usual, 0)


def _doubt(d: Floats) -> Floats:
    def length(vectors: Floats) -> Floats:
        return np.abs(vectors[..., 0]) + np.abs(vectors[..., 1])

    jumps = (length(np.diff(d, axis=axis, append=d.take([-1], axis))) for axis in (0, 1))
    across, down = (np.minimum(jump / 2, 1) ** 2 for jump in jumps)
    return RAGGED * cv2.GaussianBlur(across + down, (9, 9), 2) + np.float32(DISPLACED) * (
        length(d) > 0
    )
