"""`hdrmerge merge`."""

import json
import logging
import os
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hdrmerge.cli.merge_options import PATH, merge_options
from hdrmerge.cli.output_options import output_options
from hdrmerge.errors import BracketError, UsageError
from hdrmerge.job import Job, bracket_name, check_option_files, folder_name
from hdrmerge.options import Options
from hdrmerge.write import OutputOptions, check_outputs

if TYPE_CHECKING:
    from hdrmerge.read import Header

log = logging.getLogger("hdrmerge")


@click.command("merge", short_help="Merge one bracket into an HDR image and a preview.")
@click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="FOLDER | FILE...")
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    help="A .exr, .hdr, .tif or .jpg file, or a folder that exists. [default: NAME.exr]",
)
@merge_options
@output_options
@click.option("--json", "as_json", is_flag=True, help="Print a one-line report on stdout.")
def command(
    inputs: tuple[Path, ...],
    output: Path | None,
    options: Options,
    output_options: OutputOptions,
    as_json: bool,
) -> None:
    """Merge the bracket in FOLDER, or the FILEs, into one HDR image and a preview.

    With no options it writes NAME.exr and NAME-preview.jpg in the current directory, where NAME
    is the folder's name.
    """
    from hdrmerge.batch.survey import read_roll

    folder = _only_folder(inputs)
    roll = read_roll([folder] if folder else [])
    files = tuple(roll.files) if folder else inputs
    if output is None or _is_folder(output):
        name = folder_name(folder) if folder else bracket_name(min(files))
        output = (output or Path()) / f"{name}.exr"
    job = Job(files, folder, output, options, output_options)
    check_outputs(job.outputs, files + job.option_files, output_options.overwrite)
    check_option_files(options)
    if folder and not (options.times or options.stops):  # The user's exposures outrank the tags.
        _refuse_several_brackets(folder, list(roll.headers.values()))

    report = job.run()
    for warning in report.warnings:
        log.warning("%s", warning)
    log.info("%s", report.closing_line)
    if as_json:
        click.echo(json.dumps(asdict(report)))


def _is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, never raise: reading and writing explain what is wrong with a path."""
    return os.path.isdir(path)  # noqa: PTH112


def _only_folder(inputs: tuple[Path, ...]) -> Path | None:
    folders = [path for path in inputs if _is_folder(path)]
    if folders and len(inputs) > 1:
        raise UsageError(
            f"{folders[0]} is a folder. Give one folder or the files of one bracket; "
            "`hdrmerge batch` takes several folders."
        )
    return folders[0] if folders else None


def _refuse_several_brackets(folder: Path, photos: "Sequence[Header]") -> None:
    from hdrmerge.batch.grouping import repeated_sequences

    if len(sequences := repeated_sequences(photos)) > 1:
        first, second = (sequence[0].name for sequence in sequences[:2])
        raise BracketError(
            f"{folder} holds {len(sequences)} brackets: one starts at {first}, and another at "
            f"{second}. Use `hdrmerge batch {shlex.quote(str(folder))} -o OUT`, "
            "or name the files of one bracket."
        )
