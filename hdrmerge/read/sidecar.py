"""exposure.txt: one exposure a line, in the natural order of the frames' names."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from hdrmerge.read.folder import find_photos, natural_order
from hdrmerge.shots import Sidecar, Unit

_NAME_IN_ANY_CASE = "".join(f"[{letter}{letter.upper()}]" for letter in "exposure.txt")
_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?"
_VALUE = re.compile(
    rf"(?P<sign>[+-])?(?P<top>{_NUMBER})(?:\s*/\s*(?P<bottom>{_NUMBER}))?"
    r"\s*(?:(?P<seconds>s|secs?|seconds?)|(?P<stops>ev|stops?))?",
    re.IGNORECASE,
)
_PADDING = " \t\N{NO-BREAK SPACE}\"',;"  # what spreadsheets leave around a value
_LONGEST = 10_000  # characters that are looked at; 32 lines need far fewer


def read_sidecar(frames: Sequence[Path]) -> Sidecar | None:
    """Read the exposure.txt beside the frames. Its faults are recorded rather than raised."""
    folder = frames[0].parent
    if any(frame.parent != folder for frame in frames):
        return None
    path = next(folder.glob(_NAME_IN_ANY_CASE), None)
    if path is None or not path.is_file():
        return None
    try:
        values, unit = _parse(path.read_text("utf-8-sig"))
        listed = sorted(frames, key=natural_order)
        if len(values) != len(frames):  # The user may have picked some of the folder's frames.
            listed = find_photos(folder)[0]
        if len(values) != len(listed) or not set(frames) <= set(listed):
            raise ValueError(f"it has {len(values)} values for {len(listed)} frames")
    except UnicodeError:
        return Sidecar(path, fault="it is not saved as UTF-8 text")
    except OSError as error:
        return Sidecar(path, fault=f"it cannot be opened ({error.strerror})")
    except ValueError as error:
        return Sidecar(path, fault=str(error))
    return Sidecar(path, tuple(values[listed.index(frame)] for frame in frames), unit)


def _parse(text: str) -> tuple[list[float], Unit | None]:
    """Return the numbers, and their unit if the way that they are written settles it."""
    lines = text[:_LONGEST].replace("\N{MINUS SIGN}", "-").splitlines()
    bare = [line.partition("#")[0].strip(_PADDING) for line in lines]
    cells = [(number, cell) for number, cell in enumerate(bare, 1) if cell]
    if len(cells) == 1:  # All on one line.
        cells = [(cells[0][0], cell) for cell in re.split(r"[\s,;]+", cells[0][1])]
    while cells and not re.search(r"\d", cells[0][1]):  # A heading.
        del cells[0]
    matches = [_match(number, cell) for number, cell in cells]
    values = [_value(match) for match in matches]
    if any(match["sign"] or match["stops"] for match in matches) or 0 in values:
        return values, "stops"
    return values, "seconds" if any(m["bottom"] or m["seconds"] for m in matches) else None


def _match(number: int, cell: str) -> re.Match[str]:
    match = _VALUE.fullmatch(cell) if len(cell) < 50 else None
    if match is None or math.isnan(_value(match)):
        raise ValueError(f"line {number}, {cell[:30]!r}, is not a number such as -2, 0.25 or 1/60")
    return match


def _value(match: re.Match[str]) -> float:
    top, bottom = (float((match[part] or "1").replace(",", ".")) for part in ("top", "bottom"))
    return (-top if match["sign"] == "-" else top) / bottom if bottom else math.nan
