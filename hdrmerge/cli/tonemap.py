"""`hdrmerge tonemap`: a picture for people, from an HDR file."""

import logging
from pathlib import Path

import click

from hdrmerge.cli.output_options import picture_options
from hdrmerge.write.options import OutputOptions
from hdrmerge.write.outputs import check_outputs, plan_picture


@click.command("tonemap")
@click.argument("source", metavar="IN.exr|IN.hdr", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .jpg, a .png or a 16-bit .tif.  [default: NAME-preview.jpg]",
)
@picture_options
def command(source: Path, output: Path | None, output_options: OutputOptions) -> None:
    """Make a JPEG, PNG or TIFF from any .exr or .hdr."""
    outputs = plan_picture(output or f"{source.stem}-preview.jpg", output_options)
    check_outputs(outputs, [source], output_options.overwrite)

    from hdrmerge.read import read_radiance
    from hdrmerge.write import range_in_stops, save_picture

    radiance = read_radiance(source)
    save_picture(radiance, outputs.output, output_options)
    logging.getLogger("hdrmerge").info(
        "Wrote %s from a range of %.1f stops.", outputs.output, range_in_stops(radiance)
    )
