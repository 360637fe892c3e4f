"""`hdrmerge merge`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

import click

from hdrmerge.cli.merge_options import merge_options
from hdrmerge.cli.output_options import output_options
from hdrmerge.errors import UsageError
from hdrmerge.job import Job
from hdrmerge.options import Options
from hdrmerge.write import OutputOptions, check_outputs

log = logging.getLogger("hdrmerge")

_PATH = click.Path(path_type=Path, readable=False)  # Reading explains what is wrong with a path.


@click.command("merge", short_help="Merge one bracket into an HDR image and a preview.")
@click.argument("inputs", nargs=-1, required=True, type=_PATH, metavar="FOLDER | FILE...")
@click.option(
    "-o",
    "--output",
    type=_PATH,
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
    from hdrmerge.read import list_photos

    folder = _only_folder(inputs)
    files = tuple(list_photos(folder)) if folder else inputs
    if output is None or output.is_dir():
        output = (output or Path()) / f"{_name(folder, files)}.exr"
    job = Job(files, folder, output, options, output_options)
    check_outputs(job.outputs, files, output_options.overwrite)

    report = job.run()
    for warning in report.warnings:
        log.warning("%s", warning)
    log.info("%s", report.closing_line)
    if as_json:
        click.echo(json.dumps(asdict(report)))


def _only_folder(inputs: tuple[Path, ...]) -> Path | None:
    folders = [path for path in inputs if path.is_dir()]
    if folders and len(inputs) > 1:
        raise UsageError(
            f"{folders[0]} is a folder. Give one folder or the files of one bracket; "
            "`hdrmerge batch` takes several folders."
        )
    return folders[0] if folders else None


def _name(folder: Path | None, files: tuple[Path, ...]) -> str:
    if folder is None:
        return f"{min(files).stem}-hdr"
    return folder.resolve().name if folder.name in ("", "..") else folder.name
