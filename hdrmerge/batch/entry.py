"""What a batch knows of one bracket or single photo."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from hdrmerge.job import Job
from hdrmerge.report import Report

Status = Literal["planned", "merged", "skipped", "failed", "single"]


@dataclass(frozen=True, kw_only=True)
class Entry(Report):
    """A line of `batch --json`."""

    name: str  # the result's path in the output folder, without its suffix
    status: Status
    error: str | None = None

    def failed(self, error: object) -> Self:
        return replace(
            self, status="failed", error=str(error), output=None, preview=None, masks=None
        )


@dataclass(frozen=True)
class Task:
    """A bracket that is to be merged."""

    job: Job
    planned: Entry
    inputs: tuple[Path, ...]  # every file that shapes the result
    memory: int  # bytes that the merge will need
