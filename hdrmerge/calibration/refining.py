"""Calibrating one bracket for a merge: its response, exposures and white balance."""

from dataclasses import replace

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Bracket
from hdrmerge.calibration.arranging import middle_index
from hdrmerge.calibration.equations import Equations
from hdrmerge.calibration.polynomial import fit_polynomial
from hdrmerge.calibration.response import TYPICAL, Response
from hdrmerge.calibration.stated import stated_response

_BOUND = 1 / 3  # stops by which a stated exposure may be refined
_NOTICEABLE_GAIN = 0.15  # stops beyond that bound, from which the user is told
# Beside a stated response, a correction counts if it exceeds these stops and this many residuals.
_CLEAR_STOPS, _CLEAR_RESIDUALS = 0.015, 2
_POOR_RESIDUAL = 0.15  # stops; frames that disagree by more can show seams


def calibrate_bracket(bracket: Bracket, response: str) -> tuple[Bracket, Response]:
    """Fit or load the response, and refine the aligned frames' stops and gains."""
    stated = stated_response(response, bracket.reference)
    if stated is None:
        return _self_calibrated(bracket)
    equations = Equations.of(bracket.frames, stated, hold_span=False)
    equations = equations.reweighted(stated).reweighted(stated)
    residual = equations.residual(stated)
    corrections = _clear_only(bracket, equations.corrections(stated), residual)
    warnings = _doubts(bracket, response, stated, residual)
    return corrected(bracket.warn(*warnings), corrections), stated


def corrected(bracket: Bracket, corrections: Floats) -> Bracket:
    """Add frames x (exposure, red, blue) stops to the frames, and restore the conventions.

    What a tagged exposure needs beyond its bound is the camera's processing, so it becomes a gain.
    """
    sources = np.array([frame.source for frame in bracket.frames])
    bounds = np.where(sources == "estimate", np.inf, _BOUND)
    bounded = np.clip(corrections[:, 0], -bounds, bounds)
    beyond = (corrections[:, 0] - bounded) * (sources != "option")
    stops = [frame.stops for frame in bracket.frames] + bounded
    order = np.argsort(stops, kind="stable").tolist()
    middle = order[middle_index(len(order))]
    red, blue = (corrections[:, 1:] - corrections[bracket.reference_index, 1:]).T
    gains = 2 ** (np.stack([red, 0 * red, blue]) + beyond - beyond[middle]).T
    frames = tuple(
        replace(bracket.frames[i], stops=float(stops[i] - stops[middle]), gains=tuple(gains[i].tolist()))
        for i in order
    )
    if np.ptp(beyond) > _NOTICEABLE_GAIN:
        bracket = bracket.warn(
            "The frames' brightness does not follow their exposures closely: the light changed, or "
            "the camera processed each in its own way. A gain for each frame makes them match."
        )
    return replace(bracket, frames=frames, reference_index=order.index(bracket.reference_index))


def _self_calibrated(bracket: Bracket) -> tuple[Bracket, Response]:
    polynomial, (equations,) = fit_polynomial([Equations.of(bracket.frames, TYPICAL, hold_span=True)])
    response = polynomial.response(equations.matches.white)
    if not polynomial.determined:
        bracket = bracket.warn(
            "The frames share too few tones to determine the camera's response, so a typical "
            "camera's curve stands in for the rest. If you know the response, give --response."
        )
    return corrected(bracket, equations.corrections(response)), response


def _clear_only(bracket: Bracket, corrections: Floats, residual: float) -> Floats:
    """Leave exact exposures and a steady white balance exactly as they are."""
    largest = abs(np.diff(corrections, axis=0)).max(axis=0)
    clear = largest > max(_CLEAR_STOPS, _CLEAR_RESIDUALS * residual)
    clear[0] |= any(frame.source == "estimate" for frame in bracket.frames)
    return corrections * clear


def _doubts(bracket: Bracket, name: str, response: Response, residual: float) -> list[str]:
    doubts = []
    camera = bracket.reference.tags.camera
    if camera and response.camera and camera != response.camera:
        doubts.append(
            f"{name} is the response of a {response.camera}, but the frames are from a {camera}. "
            "Calibrate this camera, or leave out --response."
        )
    if name != "auto" and residual > _POOR_RESIDUAL:
        doubts.append(
            f"Through the response {name}, the frames disagree by {residual:.2f} stops. "
            "Leave out --response to have one fitted."
        )
    return doubts
