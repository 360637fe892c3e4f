"""The record of a result: what it was made from, and what was written. A stored format."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from hdrmerge.batch.entry import Entry, Task
from hdrmerge.job import Job
from hdrmerge.report import Exposure, Report

_WITHOUT_EFFECT = ("overwrite", "device")  # options that leave a result as it is


@dataclass(frozen=True)
class Seal:
    """Knows a file again: at once if it has not been touched, and otherwise by its content."""

    name: str
    size: int
    modified_ns: int
    changed_ns: int | None  # the inode's time; None for a file that is yet to be moved
    sha256: str

    @classmethod
    def of(cls, path: Path, will_move: bool = False) -> Self:
        status = path.stat()
        changed = None if will_move else status.st_ctime_ns
        return cls(path.name, status.st_size, status.st_mtime_ns, changed, _digest(path))

    def fits(self, path: Path) -> bool:
        if path.name != self.name or not path.is_file():
            return False
        status = path.stat()
        if status.st_size != self.size:
            return False
        untouched = status.st_mtime_ns == self.modified_ns
        untouched &= self.changed_ns in (None, status.st_ctime_ns)
        return untouched or _digest(path) == self.sha256


@dataclass(frozen=True)
class Record:
    """Files go by their base names, so that the card and the output folder can be moved."""

    settings: dict[str, Any]
    inputs: Sequence[Seal]
    outputs: Sequence[Seal]
    reference: str
    frames: Sequence[Exposure]
    range_stops: float | None
    warnings: Sequence[str]

    @classmethod
    def of(cls, job: Job, inputs: Sequence[Seal], report: Report) -> Self:
        return cls(
            _settings(job),
            inputs,
            [Seal.of(path, will_move=True) for path in report.files],
            Path(report.reference or "").name,
            [Exposure(Path(frame.file).name, frame.stops) for frame in report.frames],
            report.range_stops,
            report.warnings,
        )

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """Return None for a record that is missing or damaged: it vouches for nothing."""
        try:
            fields = json.loads(path.read_bytes())
            for key, kind in {"inputs": Seal, "outputs": Seal, "frames": Exposure}.items():
                fields[key] = [kind(**item) for item in fields[key]]
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    def difference(self, task: Task) -> str | None:
        """Return what `task` would do otherwise: "options", "inputs", or None."""
        if self.settings != _settings(task.job):
            return "options"
        same = len(self.inputs) == len(task.inputs) and all(
            map(Seal.fits, self.inputs, task.inputs)
        )
        return None if same else "inputs"

    def wrote(self, path: Path) -> bool:
        return any(seal.fits(path) for seal in self.outputs)

    def entry(self, task: Task) -> Entry:
        """Report the result, with its files where they are now."""
        where = {path.name: str(path) for path in task.job.files}
        return replace(
            task.planned,
            status="merged",
            reference=where[self.reference],
            frames=tuple(Exposure(where[frame.file], frame.stops) for frame in self.frames),
            range_stops=self.range_stops,
            warnings=(*task.planned.warnings, *self.warnings),
        )


def _settings(job: Job) -> dict[str, Any]:
    """Return the options that differ from their defaults, so that a new option outdates nothing."""
    chosen = {
        name: Path(value).name if isinstance(value, str) and os.sep in value else value
        for options in (job.options, job.output_options)
        for name, value in asdict(options).items()
        if name not in _WITHOUT_EFFECT and value != getattr(type(options), name)
    }
    return dict(json.loads(json.dumps(chosen)))  # as it will be read back


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
