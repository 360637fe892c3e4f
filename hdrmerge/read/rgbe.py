"""Radiance .hdr, with the odd headers that programs write."""

import math
import re
from pathlib import Path

import imagecodecs
import numpy as np

from hdrmerge import colour
from hdrmerge.arrays import Floats, Matrix
from hdrmerge.read.exif import parse_date
from hdrmerge.read.faults import damaged
from hdrmerge.read.limits import check_size
from hdrmerge.read.profiles import from_chromaticities
from hdrmerge.tags import Tags

# The header ends with a blank line and the scan order: usually "-Y height +X width".
_RESOLUTION = re.compile(rb"\n\r?\n([+-][XY]) +(\d{1,9}) +([+-][XY]) +(\d{1,9}) *\r?\n")
_STEPS = {b"-Y": 1, b"+Y": -1, b"+X": 1, b"-X": -1}  # Y points up.
_LINE = re.compile(r"^([A-Z]+)=(.*)$", re.MULTILINE)  # Indented lines are a file's history.


def read(path: Path) -> tuple[Floats, Matrix | None, Tags]:
    """Return the upright pixels, the matrix that takes them to Rec.709, and the tags."""
    data = path.read_bytes()
    if not (found := _RESOLUTION.search(data)):
        raise damaged(path, "its header has no end")
    row_way, rows, column_way, columns = found.groups()
    check_size(path, int(columns), int(rows))
    plain = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % (int(rows), int(columns))
    pixels = imagecodecs.rgbe_decode(plain + data[found.end() :])
    pixels = pixels[:: _STEPS[row_way], :: _STEPS[column_way]]
    lines = _LINE.findall(data[: found.start()].decode(errors="replace"))
    upright = pixels if row_way.endswith(b"Y") else pixels.swapaxes(0, 1)
    return upright, _to_rec709(path, lines), _tags({name: value.strip() for name, value in lines})


def _to_rec709(path: Path, lines: list[tuple[str, str]]) -> Matrix | None:
    """Convert the primaries, and undo what EXPOSURE and COLORCORR lines say was multiplied in."""
    last = dict(lines)
    if "xyze" in last.get("FORMAT", ""):
        matrix = np.linalg.inv(colour.to_xyz(colour.REC709, colour.RADIANCE.white))
    else:  # Most programs write no PRIMARIES, and mean Rec.709 rather than Radiance's default.
        matrix = from_chromaticities(last.get("PRIMARIES", "").split())
    factors = [value.split() for name, value in lines if name in ("EXPOSURE", "COLORCORR")]
    if not factors:
        return matrix
    applied = math.prod((np.array(factor, float) for factor in factors), start=np.ones(3))
    if not (np.isfinite(applied) & (applied > 0)).all():
        raise damaged(path, "its EXPOSURE is not a positive number")
    return (np.eye(3) if matrix is None else matrix) / applied


def _tags(lines: dict[str, str]) -> Tags:
    return Tags(
        model=lines.get("CAMERA", ""),
        lens=lines.get("LENS", ""),
        taken=parse_date(lines.get("CAPDATE", "")),
        artist=lines.get("OWNER", ""),
        copyright=lines.get("COPYRIGHT", ""),
        software=lines.get("SOFTWARE", ""),
    )
