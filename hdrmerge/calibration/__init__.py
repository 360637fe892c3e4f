"""From codes to light: each frame's exposure, and the camera's response."""

from hdrmerge.calibration.arranging import arrange
from hdrmerge.calibration.camera import Fit, fit_camera
from hdrmerge.calibration.likeness import brightness_step, same_scene, thumbnail
from hdrmerge.calibration.refining import calibrate_bracket
from hdrmerge.calibration.response import Response

__all__ = [
    "Fit",
    "Response",
    "arrange",
    "brightness_step",
    "calibrate_bracket",
    "fit_camera",
    "same_scene",
    "thumbnail",
]
