"""Files for people to look at: JPEG, PNG and 16-bit TIFF."""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from PIL import Image, PngImagePlugin

from hdrmerge.imaging.arrays import Codes, Planes
from hdrmerge.imaging.radiance import Radiance
from hdrmerge.imaging.resizing import reduced
from hdrmerge.imaging.spaces import into_gamut
from hdrmerge.imaging.tags import SOFTWARE
from hdrmerge.output_options import OutputOptions
from hdrmerge.runtime.errors import OutputError
from hdrmerge.tonemap.looks import at_size, unsharpened
from hdrmerge.tonemap.photographic import exposure_of
from hdrmerge.write import atomic, jpeg
from hdrmerge.write.exif import exif_block
from hdrmerge.write.gain_map import encode_ultra_hdr
from hdrmerge.write.metadata import Metadata
from hdrmerge.write.outputs import PICTURE_FORMATS, format_of
from hdrmerge.write.profiles import srgb_profile
from hdrmerge.write.xmp import xmp_packet, xmp_properties


def picture_files(
    radiance: Radiance, paths: Sequence[Path], options: OutputOptions
) -> dict[Path, atomic.Content]:
    """Return a writer for each of `paths`, which go with the long edges.

    The first writer to run tone-maps `radiance` for all of them. The first path is listed last.
    """
    rendered, lock = cache(partial(unsharpened, radiance, options)), threading.Lock()

    def write(stream: BinaryIO, path: Path, long_edge: int | None) -> None:
        with lock:
            full_size = rendered()
        _write_picture(stream, path, radiance, full_size, long_edge, options)

    sizes = list(zip(paths, options.long_edges, strict=True))
    return {path: partial(write, path=path, long_edge=edge) for path, edge in reversed(sizes)}


def _write_picture(
    stream: BinaryIO,
    path: Path,
    radiance: Radiance,
    full_size: Planes,
    long_edge: int | None,
    options: OutputOptions,
) -> None:
    kind, metadata = format_of(path, PICTURE_FORMATS), Metadata.of(radiance, options)
    if options.look == "false-color":  # With its legend, it is no longer a sphere.
        metadata = replace(metadata, equirectangular=False)
    picture = at_size(full_size, long_edge, options, bits=16 if kind == "tiff" else 8)
    if kind == "tiff":
        from hdrmerge.write.tiff import write_picture_tiff

        write_picture_tiff(stream, picture, metadata)
    elif kind == "png":
        write_png(stream, picture, metadata)
    elif max(picture.shape) > jpeg.LONGEST_SIDE:
        raise OutputError(
            f"{path}: a JPEG's side is at most {jpeg.LONGEST_SIDE} pixels. Give --long-edge."
        )
    elif options.gain_map:
        light = reduced(into_gamut(radiance.pixels), long_edge)
        exposure = exposure_of(radiance, options)
        stream.write(encode_ultra_hdr(picture, light, exposure, metadata, options.quality))
    else:
        header = jpeg.srgb_header(
            exif_block(metadata, *picture.shape[:2]),
            xmp_packet(xmp_properties(metadata, *picture.shape[:2])),
        )
        stream.write(jpeg.encode(picture, options.quality, header))


def write_png(stream: BinaryIO, picture: Codes, metadata: Metadata) -> None:
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Software", SOFTWARE)
    texts.add_itxt("XML:com.adobe.xmp", xmp_packet(xmp_properties(metadata, *picture.shape[:2])))
    Image.fromarray(picture).save(
        stream,
        "PNG",
        compress_type=zlib.Z_RLE,  # Photographs do not repeat themselves: a search is wasted.
        pnginfo=texts,
        exif=exif_block(metadata, *picture.shape[:2]),
        icc_profile=srgb_profile(),
    )
