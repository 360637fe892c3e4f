"""The methods: what each hands to the blend, and what it does afterwards."""

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Bracket
from hdrmerge.calibration.response import Response
from hdrmerge.merging.deghost import deghost
from hdrmerge.merging.fields import Motion
from hdrmerge.merging.render import Canvas
from hdrmerge.merging.sensor import sensors_of
from hdrmerge.merging.stack import Stack


def stack_frames(bracket: Bracket, response: Response, method: str) -> Stack:
    """Make a bracket ready to blend. Every method but `static` removes ghosts with the MRF."""
    sensors = sensors_of(bracket, response)
    return Stack(bracket, sensors, Motion({}) if method == "static" else deghost(bracket, sensors))


def render(stack: Stack) -> Floats:
    """Return the classical merge: upright, and in Rec.709."""
    canvas = Canvas(stack.bracket.reference)
    canvas.paint_all(stack.radiance)
    return canvas.pixels
