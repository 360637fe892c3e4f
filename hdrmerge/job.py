"""One bracket from files to files, and the report of it. `merge` and `batch` share both."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hdrmerge import write
from hdrmerge.options import Options

if TYPE_CHECKING:
    from hdrmerge.radiance import Radiance

FILE_OPTIONS = ("response", "weights")  # Each holds a keyword or the name of a file.
_KEYWORDS = ("auto", "srgb", "linear")


def folder_name(folder: Path) -> str:
    """Return the name of the result of a whole folder."""
    return (folder.resolve().name if folder.name in ("", "..") else folder.name) or "hdr"


def bracket_name(first_frame: Path) -> str:
    """Return the name of the result of some files. It is never a frame's own."""
    return f"{first_frame.stem}-hdr"


def file_named_by(value: str | None) -> Path | None:
    return Path(value) if value and value not in _KEYWORDS and Path(value).is_file() else None


def check_option_files(options: Options) -> None:
    """Refuse an unusable response, missing weights or an absent device before any frame is decoded."""
    import numpy as np

    from hdrmerge.bracket import Frame
    from hdrmerge.calibration.stated import stated_response
    from hdrmerge.network.shipped import locate

    stated_response(options.response, Frame.of("any frame", np.zeros((1, 1, 3), np.uint8)))
    if options.weights:
        locate(options.weights)
    if options.method == "ahdrnet" and options.device not in ("auto", "cpu"):
        from hdrmerge.network.devices import choose_device

        choose_device(options.device)


@dataclass(frozen=True)
class Job:
    files: tuple[Path, ...]
    folder: Path | None  # set if the user named a folder, and `files` are its photos
    output: Path
    options: Options
    output_options: write.OutputOptions

    @property
    def outputs(self) -> write.Outputs:
        return write.plan_outputs(self.output, self.output_options, self.options.masks)

    @property
    def option_files(self) -> tuple[Path, ...]:
        """The response and weights files that the options name: inputs, like the frames."""
        files = (file_named_by(getattr(self.options, name)) for name in FILE_OPTIONS)
        return tuple(filter(None, files))

    def run(self) -> "Report":
        """Merge the bracket and write all its outputs, or none."""
        from hdrmerge import pipeline  # Slow to import, and planning a job does not need it.

        radiance = pipeline.merge(self.folder or self.files, self.options)
        return Report.of(radiance, write.save(radiance, self.output, self.output_options))


@dataclass(frozen=True)
class Exposure:
    file: str
    stops: float | None  # from the reference; None if the frame is not yet merged and has no tags


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `--json` prints of a bracket. Scripts rely on these names."""

    output: str | None = None
    preview: str | None = None
    masks: str | None = None
    method: str | None = None
    reference: str | None = None
    frames: tuple[Exposure, ...] = ()  # from dark to bright
    range_stops: float | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, radiance: "Radiance", outputs: write.Outputs) -> "Report":
        return cls(
            **names_of(outputs),
            method=radiance.method,
            reference=radiance.reference,
            frames=tuple(Exposure(f.file, round(float(f.stops), 3)) for f in radiance.frames),
            range_stops=round(float(write.range_in_stops(radiance)), 2),
            warnings=radiance.warnings,
        )

    @property
    def files(self) -> list[Path]:
        return [Path(name) for name in (self.output, self.preview, self.masks) if name]

    @property
    def closing_line(self) -> str:
        """What was written, and its range."""
        *others, last = map(str, self.files)
        written = f"{', '.join(others)} and {last}" if others else last
        return f"Wrote {written}: {len(self.frames)} frames, {self.range_stops:.1f} stops of range."


def names_of(outputs: write.Outputs) -> dict[str, Any]:
    """Return the fields of a `Report` that name its files."""
    return {role: path and str(path) for role, path in vars(outputs).items()}
