"""A bracket's equations, and the corrections to its exposures that a curve calls for.

Each match says: log2 f(brighter code) - log2 f(darker code) = the stops between the two frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Frame
from hdrmerge.calibration.matches import Matches
from hdrmerge.calibration.response import Response

# How far, in stops, a stated exposure, an estimated one and a channel's gain are expected to be off.
_STATED_ERROR, _ESTIMATED_ERROR, _GAIN_ERROR = 0.05, 0.5, 0.05
_MODEL_ERROR = 0.01  # stops: what no curve explains, however many pixels agree
_CODE_ERROR = 0.3 / 255  # rounding and the black level, which averaging does not remove
_CODE_STEP = 0.5 / 255  # over which a curve's slope is taken
_HELD = 1e8  # the weight of an equation that must hold
_OUTLIER = 2.5  # standard deviations at which an equation's weight is halved


@dataclass(frozen=True, eq=False)
class Equations:
    """The unknowns are, for each frame, stops to add to its exposure, its red and its blue."""

    matches: Matches
    steps: Floats  # for each match, the stops between its frames before any correction
    design: Floats  # matches x unknowns: what each unknown adds to each step
    prior: Floats  # unknowns x unknowns: the cost of corrections, as a precision matrix
    weights: Floats  # for each match, 1 / variance

    @classmethod
    def of(cls, frames: Sequence[Frame], matches: Matches, guess: Response) -> Self:
        darker, brighter = matches.frames
        signs = np.eye(len(frames))[brighter] - np.eye(len(frames))[darker]
        effects = np.array([[1, 1, 0], [1, 0, 0], [1, 0, 1]])[matches.channels]
        design = (signs[:, :, None] * effects[:, None]).reshape(len(matches), 3 * len(frames))
        errors = [
            (_ESTIMATED_ERROR if frame.source == "estimate" else _STATED_ERROR, *[_GAIN_ERROR] * 2)
            for frame in frames
        ]
        steps = signs @ [frame.stops for frame in frames]
        return cls(
            matches, steps, design, np.diag(np.ravel(errors) ** -2), _weights(matches, guess)
        )

    def holding_span(self, frames: Sequence[Frame]) -> Self:
        """Forbid stretching all steps alike: a curve's exponent would do the same."""
        evidence = self.weights @ abs(self.design[:, ::3])
        trust = 1 / (1 / np.diag(self.prior)[::3] + 100 / (evidence + 1e-9))
        stops = np.array([frame.stops for frame in frames])
        lever = np.zeros(len(self.prior))
        lever[::3] = trust / trust.sum() * (stops - np.average(stops, weights=trust))
        return replace(self, prior=self.prior + _HELD * np.outer(lever, lever))

    def corrections(self, seen: Floats) -> Floats:
        """Return the unknowns that best explain the steps `seen` through a curve."""
        weighted = self.design.T * self.weights
        return np.linalg.solve(weighted @ self.design + self.prior, weighted @ (seen - self.steps))

    def residuals(self, seen: Floats) -> Floats:
        """Return the stops by which each match disagrees, once exposures are corrected."""
        return seen - self.steps - self.design @ self.corrections(seen)

    def marginal(self, columns: Floats) -> Floats:
        """Return the normal matrix of `columns`, with this bracket's unknowns solved away."""
        weighted = self.design.T * self.weights
        cross = weighted @ columns
        absorbed = cross.T @ np.linalg.solve(weighted @ self.design + self.prior, cross)
        return (columns.T * self.weights) @ columns - absorbed

    def reweighted(self, response: Response) -> Self:
        """Weigh the matches anew: by the curve's slope, and by how well they all fit it."""
        residuals = self.residuals(seen_steps(self.matches, response))
        weights = _weights(self.matches, response)
        surprise = residuals**2 * weights
        variance = max(np.median(surprise) / 0.455, 0.05) if len(surprise) else 1
        return replace(self, weights=weights / (variance + surprise / _OUTLIER**2) / 4)


def seen_steps(matches: Matches, response: Response) -> Floats:
    """Return the stops between the two codes of each match, through `response`."""
    darker, brighter = _stops(matches, response, 0)
    return brighter - darker


def _stops(matches: Matches, response: Response, shift: float) -> Floats:
    linear = response.linear((matches.codes + shift) * matches.white, matches.channels)
    return np.log2(np.maximum(linear, 1e-12))


def _weights(matches: Matches, response: Response) -> Floats:
    slopes = (_stops(matches, response, _CODE_STEP) - _stops(matches, response, 0)) / _CODE_STEP
    return 1 / (_MODEL_ERROR**2 + (slopes**2).sum(axis=0) * (_CODE_ERROR**2 + matches.scatter**2))
