"""Names for results: they mirror the input tree and never collide."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from hdrmerge.job import folder_name
from hdrmerge.write.outputs import MASKS_ENDING, MERGE_FORMATS, PREVIEW_ENDING, SUFFIXES

# A result owns these endings whether or not it is written with them, so that no option moves it.
_ENDINGS = (*(SUFFIXES[name] for name in MERGE_FORMATS), PREVIEW_ENDING, MASKS_ENDING)


def places_of(roots: Sequence[Path]) -> list[Path]:
    """Return the subfolder of the output that mirrors each root."""
    if len(roots) == 1:
        return [Path()]
    names = [Path(folder_name(root)) for root in roots]
    if len({name.name.casefold() for name in names}) == len(roots):
        return names
    resolved = [root.resolve() for root in roots]
    return [root.relative_to(os.path.commonpath(resolved)) for root in resolved]


class Names:
    """Hands out each name once, even where the file system ignores case."""

    def __init__(self, out: Path, inputs: Iterable[Path]) -> None:
        self._out = out.resolve()
        self._taken = {str(path).casefold() for path in inputs}

    def claim(self, wanted: Path) -> str:
        """Return `wanted`, with -2, -3 and so on added if one of its files would be taken."""
        names = chain([wanted.as_posix()], (f"{wanted.as_posix()}-{n}" for n in count(2)))
        name = next(name for name in names if self._taken.isdisjoint(self._files(name)))
        self._taken.update(self._files(name))
        return name

    def _files(self, name: str) -> list[str]:
        return [f"{self._out / name}{ending}".casefold() for ending in _ENDINGS]
