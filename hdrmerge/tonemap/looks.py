"""The looks: ways to show radiance on an ordinary screen."""

from dataclasses import replace

import numpy as np

from hdrmerge.exposure.photometry import white_luminance
from hdrmerge.imaging.arrays import Codes, Floats, Planes
from hdrmerge.imaging.colour import mu_law
from hdrmerge.imaging.radiance import Radiance
from hdrmerge.imaging.resizing import reduced
from hdrmerge.imaging.spaces import into_gamut
from hdrmerge.imaging.strips import strips
from hdrmerge.output_options import OutputOptions
from hdrmerge.runtime.errors import InputError, UsageError
from hdrmerge.runtime.parallel import thread_map
from hdrmerge.tonemap.false_colour import false_colour
from hdrmerge.tonemap.photographic import finishing_amount, photograph
from hdrmerge.tonemap.sharpening import sharpened

_LOCKED_PEAK = 16  # what a frame four stops below the middle one can record


def tonemap(radiance: Radiance, options: OutputOptions | None = None, bits: int = 8) -> Codes:
    """Return the full-size picture, as height x width x RGB codes in sRGB.

    Args:
        radiance: a merge, or a file from `read_radiance`.
        options: the look and its controls. Their sizes and formats have no effect here.
        bits: 8 or 16.
    """
    if bits not in (8, 16):
        raise UsageError(f"A picture cannot have {bits!r} bits. Give bits=8 or bits=16.")
    options = options or OutputOptions()
    return at_size(unsharpened(packed(radiance), options), None, options, bits)


def unsharpened(radiance: Radiance, options: OutputOptions) -> Planes:
    """Return the full-size 16-bit picture from which `at_size` makes each size."""
    if options.look == "false-color":
        picture = false_colour(radiance.pixels, white_luminance(radiance, options), options)
        return np.multiply(np.moveaxis(picture, 2, 0), np.uint16(257), order="C")
    if options.look == "mu-law":
        return _mu_law_picture(radiance.pixels, options)
    return photograph(radiance, options)


def at_size(picture: Planes, long_edge: int | None, options: OutputOptions, bits: int) -> Codes:
    """Reduce the picture and then sharpen it, since reducing would undo a sharpening."""
    amount = finishing_amount(options.sharpen, options.look)
    return sharpened([reduced(plane, long_edge) for plane in picture], amount, bits)


def packed(radiance: Radiance) -> Radiance:
    """Return `radiance` laid out as the kernels need it. A merge's own is not copied."""
    shape = np.shape(radiance.pixels)
    if shape[2:] != (3,) or 0 in shape:
        raise InputError(f"The radiance has the shape {shape}. Give height x width x RGB.")
    return replace(radiance, pixels=np.ascontiguousarray(radiance.pixels, np.float32))


def _mu_law_picture(pixels: Floats, options: OutputOptions) -> Planes:
    """Return log(1 + mu H) / log(1 + mu), with H running from 0 to 1 at the brightest value."""
    peak = _LOCKED_PEAK if options.lock_tone else pixels.max(where=pixels < np.inf, initial=1e-30)
    white = np.float32(np.clip(float(peak) / 2**options.brightness, 1e-30, 1e30))
    picture = np.empty((3, *pixels.shape[:2]), np.uint16)

    def fill(rows: slice) -> None:
        light = np.minimum(into_gamut(pixels[rows]), white) / white
        picture[:, rows] = np.moveaxis(mu_law(light) * 65535 + 0.5, 2, 0)

    thread_map(fill, strips(pixels))
    return picture
