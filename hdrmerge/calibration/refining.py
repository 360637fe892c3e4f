"""Calibrating one bracket for a merge: its response, exposures and white balance."""

from dataclasses import replace

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Bracket
from hdrmerge.calibration.arranging import middle_index
from hdrmerge.calibration.matches import match_frames
from hdrmerge.calibration.polynomial import fit_polynomial
from hdrmerge.calibration.ratios import Equations, seen_steps
from hdrmerge.calibration.response import TYPICAL, Response
from hdrmerge.calibration.stated import stated_response


def calibrate_bracket(bracket: Bracket, response: str) -> tuple[Bracket, Response]:
    """Fit or load the response, and refine the aligned frames' stops and gains."""
    curve = stated_response(response, bracket.reference)
    matches = match_frames(bracket.frames, find_white=curve is None)
    equations = Equations.of(bracket.frames, matches, curve or TYPICAL)
    if curve is None:
        fit, (equations,) = fit_polynomial([equations.holding_span(bracket.frames)])
        curve = fit.response(matches.white)
    else:
        equations = equations.reweighted(curve).reweighted(curve)
    corrections = equations.corrections(seen_steps(matches, curve)).reshape(-1, 3)
    return corrected(bracket, corrections), curve


def corrected(bracket: Bracket, corrections: Floats) -> Bracket:
    stops = [frame.stops for frame in bracket.frames] + corrections[:, 0]
    order = np.argsort(stops, kind="stable").tolist()
    stops -= stops[order[middle_index(len(order))]]
    gains = 2 ** (corrections[:, 1:] - corrections[bracket.reference_index, 1:])
    frames = [
        replace(frame, stops=float(value), gains=(float(red), 1.0, float(blue)))
        for frame, value, (red, blue) in zip(bracket.frames, stops, gains, strict=True)
    ]
    return replace(
        bracket,
        frames=tuple(frames[index] for index in order),
        reference_index=order.index(bracket.reference_index),
    )
