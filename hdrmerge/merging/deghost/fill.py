"""A guess at the light where the frames give only a lower bound."""

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Floats, Mask
from hdrmerge.merging.areas import grow, shave
from hdrmerge.merging.cells import cells_with, to_cells
from hdrmerge.merging.deghost.compare import Guide
from hdrmerge.merging.tables import FrameTables, smooth_step

FALL_OFF = 0.1  # The weight of cells that are twice as far away.
THIN = 7  # cells. What is darker than its surround and thinner than this hides a highlight.
FAINT_TINT = 0.1, 0.25  # Natural logarithms: below the first a tint is dropped.
GLOWING = 0.3  # of the darkest frame's ceiling: a dimmer pixel says nothing of a glow's colour


def guess_highlights(
    guide: Guide, reference: FrameTables, darkest: FrameTables
) -> tuple[Floats, float]:
    """Return cells x RGB of radiance, and the share of the picture that has to be guessed.

    `guide` holds all the darker frames. A highlight that they all hide takes the light of those
    around it, or it would be a dull patch at the clipping level. One that clips in all of them
    takes the colour of its rim. Elsewhere the guess is the brightest light nearby, for what hides
    a highlight is then too thin to show in the proxy.
    """
    level, cells = guide.level, to_cells(guide.radiance)
    bound = level >= guide.ceiling
    hidden = bound & (guide.ceiling < darkest.ceiling)
    guess = cv2.morphologyEx(cells, cv2.MORPH_CLOSE, np.ones((THIN, THIN), np.uint8))
    unknown = cells_with(bound)
    everywhere, dimmest = cells_with(bound & ~hidden), -to_cells(-level)
    rim = ~unknown & (dimmest > GLOWING * darkest.ceiling)
    shown = (dimmest >= reference.ceiling) & ~cells_with(hidden)
    _spread(guess.copy(), shown, grow(cells_with(hidden), 2), guess)
    # An edge's cells are dimmer than the highlight, and nearest to what hides it.
    _spread(
        cells, shave(shown, 1), grow(shave(cells_with(hidden), THIN // 2), THIN // 2 + 2), guess
    )
    glows = grow(everywhere, 1) & ~cells_with(hidden)
    _spread(cells, rim, glows, guess)
    guess[glows] = _without_faint_tint(guess[glows], darkest.white)
    return guess, float(hidden.mean())


def _without_faint_tint(colours: Floats, white: Floats) -> Floats:
    """Make nearly neutral colours neutral: the rim of a white lamp has fringes."""
    logarithms = np.log(colours / white + 1e-12)
    tints = logarithms - logarithms.mean(axis=1, keepdims=True)
    kept = smooth_step(np.abs(tints).max(axis=1, keepdims=True), *FAINT_TINT)
    return np.exp(logarithms - (1 - kept) * tints) * white


def _spread(radiance: Floats, known: Mask, wanted: Mask, guess: Floats) -> None:
    """Put a geometric mean of the known cells, in which the nearest count most, in the wanted."""
    if not known.any() or not wanted.any():
        return
    logarithms = cv2.merge([np.log(radiance + 1e-12), np.ones(known.shape, np.float32)])
    levels = [cv2.copyTo(logarithms, known.view(np.uint8))]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    total = levels.pop()
    for level in reversed(levels):
        total = level + FALL_OFF * cv2.pyrUp(total, dstsize=level.shape[1::-1])
    sums = total[wanted]
    guess[wanted] = np.exp(sums[:, :3] / np.maximum(sums[:, 3:], 1e-30))
