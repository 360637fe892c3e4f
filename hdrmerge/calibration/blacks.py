"""Blacks that the reference has lifted and tinted, measured against the next brighter frame.

Noise that is cut off at zero lifts them, and white balance makes that purple. Where something
moves, the reference stands alone, and the tint would show in patches.
"""

from dataclasses import replace

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Bracket, Frame
from hdrmerge.calibration.matches import match_frames
from hdrmerge.calibration.response import Response

_CODES = np.linspace(0, 1, 256)
_USUAL_LIFT = 2 / 255  # Any camera's darkest code may be off by this much; it is left alone.
_TOE = 20 / 255, 40 / 255  # Above these codes, frames differ for other reasons.


def with_true_blacks(bracket: Bracket, response: Response) -> Bracket:
    """Give the reference its `black_lift`, if it has a clear one. The frames are calibrated."""
    index, frames = bracket.reference_index, list(bracket.frames)
    if index + 1 < len(frames) and not bracket.reference.encoding:
        lift = _lift(frames[index], frames[index + 1], response)
        frames[index] = replace(frames[index], black_lift=lift if lift.any() else None)
    return replace(bracket, frames=tuple(frames))


def _lift(darker: Frame, brighter: Frame, response: Response) -> Floats:
    matches, lift = match_frames([darker, brighter]), np.zeros((len(_CODES), 3))
    for c, ratio in enumerate(darker.exposure / brighter.exposure):
        codes, their_codes = matches.codes[:, matches.channels == c] * matches.white
        due = ratio * response.linear(their_codes, c)
        if (codes < _TOE[1]).any() and due[0] < response.linear(codes[0] - _USUAL_LIFT, c):
            excess = np.maximum(response.linear(codes, c) - due, 0)
            lift[:, c] = np.interp(_CODES, [0, *codes], [0, *excess])
    most = response.table(len(_CODES) - 1)
    return np.minimum(lift * np.interp(_CODES, _TOE, [1, 0])[:, None], most)
