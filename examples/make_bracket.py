"""Render the example bracket from nothing: python examples/make_bracket.py [FOLDER]

A room, three exposures from a slightly unsteady camera, and a ball that bounces through.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational
from rendering.light import render
from rendering.room import furnish
from rendering.view import paint_view

SHUTTERS = (500, 60, 8)  # as the tags round them: 1/512, 1/64 and 1/8 s
STOPS = (-3, 0, 3)
EYE = (-1.0, 1.3, 0.0)
HEADING = np.array([0, 0.32, 0])  # a rotation vector, in radians
SHAKE = [(0.003, -0.004, 0.002), (0, 0, 0), (-0.002, 0.003, -0.003)]  # likewise
MIDDLE_EXPOSURE = 0.8
SHOT_VARIANCE, READ_VARIANCE = 1e-4, 4e-7  # where 1 is the clipping level


def photograph(radiance: np.ndarray, stops: float, rng: np.random.Generator) -> np.ndarray:
    """Add a lens's glow and a sensor's noise, and apply a tone curve with a gentle S."""
    glow = cv2.GaussianBlur(radiance, (0, 0), radiance.shape[1] / 150)
    lens = 0.985 * cv2.GaussianBlur(radiance, (0, 0), 0.45) + 0.015 * glow
    light = lens * MIDDLE_EXPOSURE * 2**stops
    light = rng.normal(light, np.sqrt(SHOT_VARIANCE * light + READ_VARIANCE)).clip(0, 1)
    tone = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    tone += 0.3 * (tone**2 * (3 - 2 * tone) - tone)
    return np.rint(255 * tone).astype(np.uint8)


def tags(index: int) -> Image.Exif:
    exif = Image.Exif()
    exif.update({Base.Make: "Example", Base.Model: "Rendered camera", Base.Orientation: 1})
    exif[IFD.Exif] = {
        Base.ExposureTime: IFDRational(1, SHUTTERS[index]),
        Base.FNumber: IFDRational(8),
        Base.ISOSpeedRatings: 400,
        Base.FocalLength: IFDRational(26),
        Base.ExposureMode: 2,  # auto bracket
        Base.ColorSpace: 1,  # sRGB
        Base.DateTimeOriginal: f"2025:06:21 17:30:{index:02}",
    }
    return exif


def main() -> None:
    parser = argparse.ArgumentParser(description="Render the example bracket.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "bracket")
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--paths", type=int, default=20, help="light paths for each pixel")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    size = (arguments.width * 2 // 3, arguments.width)
    view, rng = paint_view(), np.random.default_rng(0)
    for index, stops in enumerate(STOPS):
        axes = cv2.Rodrigues(HEADING + SHAKE[index])[0].T.copy()
        radiance = render(furnish(index - 1), view, EYE, axes, size, arguments.paths)
        path = arguments.folder / f"IMG_{index + 1:04}.jpg"
        picture = Image.fromarray(photograph(radiance, stops, rng))
        picture.save(path, quality=93, subsampling=0, optimize=True, exif=tags(index))
        print(path)


if __name__ == "__main__":
    main()
