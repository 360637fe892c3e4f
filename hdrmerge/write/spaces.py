"""The colour spaces that HDR files are written in."""

from typing import NamedTuple

import cv2
import numpy as np

from hdrmerge import colour
from hdrmerge.arrays import Floats, Matrix


class Space(NamedTuple):
    primaries: colour.Primaries
    interop_id: str  # OpenEXR's colorInteropID


SPACES = {
    "srgb": Space(colour.REC709, "lin_rec709_scene"),
    "p3": Space(colour.P3, "lin_p3d65_scene"),
    "rec2020": Space(colour.REC2020, "lin_rec2020_scene"),
    "acescg": Space(colour.ACES_AP1, "lin_ap1_scene"),
    "aces2065-1": Space(colour.ACES_AP0, "lin_ap0_scene"),
}


def from_rec709(primaries: colour.Primaries) -> Matrix:
    """Return the conversion, with exact zeros where rounding would make a pure colour negative."""
    return np.round(colour.conversion(colour.REC709, primaries), 12)


def convert(pixels: Floats, primaries: colour.Primaries) -> Floats:
    """Return Rec.709 pixels in other primaries. Colours outside those have negative channels."""
    return pixels if primaries == colour.REC709 else cv2.transform(pixels, from_rec709(primaries))
