"""HEIC and HEIF, of 8, 10 or 12 bits."""

from pathlib import Path

import numpy as np
import pillow_heif

from hdrmerge.arrays import Codes
from hdrmerge.read.exif import parse_exif, to_tags
from hdrmerge.read.header import Header
from hdrmerge.read.pixels import widen
from hdrmerge.read.profiles import stated_primaries

# libheif always turns the picture upright. For each EXIF orientation, what turns it back:
# whether to transpose, and then the step along rows and along columns.
_BACK_TO_SENSOR = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, -1, 1),
    7: (True, -1, -1),
    8: (True, 1, -1),
}


def describe(path: Path) -> Header:
    return _describe(path, _open(path))


def decode(path: Path) -> Codes:
    image = _open(path)
    transposed, row_step, column_step = _BACK_TO_SENSOR[_describe(path, image).tags.orientation]
    upright, depth = np.asarray(image), image.info["bit_depth"]
    pixels = (upright.swapaxes(0, 1) if transposed else upright)[::row_step, ::column_step]
    return pixels if depth == 8 else widen(pixels, depth)


def _open(path: Path) -> pillow_heif.HeifFile:
    # The defaults would cut 10 bits to 8, or shift them so that white falls short of the top code.
    return pillow_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)


def _describe(path: Path, image: pillow_heif.HeifFile) -> Header:
    info = image.info
    exif = parse_exif(info.get("exif"))
    tags = to_tags(exif, info.get("xmp"))
    width, height = image.size[::-1] if _BACK_TO_SENSOR[tags.orientation][0] else image.size
    cicp = info.get("nclx_profile", {}).get("color_primaries")
    primaries = stated_primaries(info.get("icc_profile"), exif, cicp)
    bits = 8 if info["bit_depth"] == 8 else 16
    return Header(path, width, height, tags, bits=bits, to_rec709=primaries)
