"""Radiance .hdr. The encoder is ours because the libraries' can only round down."""

from typing import BinaryIO

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats
from hdrmerge.imaging.colour import LUMENS_PER_WATT, RADIANCE, Primaries
from hdrmerge.imaging.spaces import convert, into_gamut
from hdrmerge.imaging.strips import stream_strips
from hdrmerge.imaging.tags import SOFTWARE
from hdrmerge.runtime.kernels import inlined, kernel
from hdrmerge.write.metadata import Metadata

_LONGEST_LINE = 126  # bytes; OpenCV cannot read past a line of 127
_RUN_LENGTH_WIDTHS = range(8, 32768)  # Rows of other widths are stored as they are.
_SHORTEST_RUN = 8  # Shorter runs save next to nothing, and take time to find.
_LONGEST_RUN = 127
_LONGEST_LITERAL = 128
_SMALLEST = np.float32(1e-32)  # Anything darker is black, as in Radiance.


def write_rgbe(stream: BinaryIO, pixels: Floats, metadata: Metadata, primaries: Primaries) -> None:
    # Radiance's own tools add half a step to what they read, and other readers do not. Each kind
    # of file is rounded so that it is unbiased for the readers that it is meant for.
    scale, rounding = 1.0, 0.5
    if metadata.white_luminance is not None:
        primaries, scale, rounding = RADIANCE, metadata.white_luminance / LUMENS_PER_WATT, 0
    height, width = pixels.shape[:2]

    def encode(rows: slice) -> bytes:
        strip = into_gamut(convert(pixels[rows], primaries, scale), primaries)
        planes = np.empty((len(strip), 4, width), np.uint8)
        _quantise(strip.reshape(len(strip), -1), np.float32(rounding), planes)
        if width not in _RUN_LENGTH_WIDTHS:
            return planes.transpose(0, 2, 1).tobytes()
        packed = np.empty(2 * planes.size, np.uint8)
        return packed[: _pack(planes, packed)].tobytes()

    stream.write(_header(metadata, primaries) + f"\n-Y {height} +X {width}\n".encode())
    stream.writelines(stream_strips(encode, pixels))


def _header(metadata: Metadata, primaries: Primaries) -> bytes:
    tags, white = metadata.tags, metadata.white_luminance
    fields = {
        "SOFTWARE": SOFTWARE,
        "CAMERA": tags.camera,
        "LENS": tags.lens,
        "OWNER": tags.artist,
        "COPYRIGHT": tags.copyright,
        "CAPDATE": metadata.date,
        "SECONDS": tags.seconds and f"{tags.seconds:.6g}",
        "FNUMBER": tags.f_number and f"{tags.f_number:.6g}",
        "ISO": tags.iso and f"{tags.iso:.6g}",
        "FOCALLENGTH": tags.focal_length_mm and f"{tags.focal_length_mm:.6g}",
        "FULLFRAMEFOCAL": tags.focal_length_35mm and f"{tags.focal_length_35mm:.6g}",
        "LATLONG": tags.position and "{:.6f} {:.6f}".format(*tags.position),
        "UNITS": metadata.units if white is None else f"cd/m2 / {LUMENS_PER_WATT}",
        "WHITELUMINANCE": white and f"{white:.6g}",
        "LUMINANCEFACTOR": metadata.notes.get("luminanceFactor"),
        "BRIGHTESTSTOPS": metadata.notes.get("brightestStops"),
        "SCALESTOPS": metadata.notes.get("scaleStops"),
        "CORRECTIONS": metadata.notes.get("corrections"),
        "PROJECTION": metadata.equirectangular and "equirectangular",
        "PRIMARIES": " ".join(f"{number:.5f}" for number in primaries.flat),
        "VIEW": metadata.view,
    }
    # Some tools look for a variable anywhere in a line, so a tag's text must not contain one.
    lines = [f"{name}= {text.replace('=', ':')}" for name, text in fields.items() if text]
    cut = [line.encode()[:_LONGEST_LINE].decode(errors="ignore") for line in lines]
    return "\n".join(["#?RADIANCE", *cut, "FORMAT=32-bit_rle_rgbe", ""]).encode()


@kernel
def _quantise(rows: Floats, rounding: np.float32, planes: Codes) -> None:
    """Fill rows x RGBE x width from rows of RGB, RGB, ..."""
    for y in range(len(rows)):
        row, plane = rows[y], planes[y]
        for x in range(planes.shape[2]):
            r, g, b = row[3 * x], row[3 * x + 1], row[3 * x + 2]
            # The exponent is that of the largest channel, once that has been rounded.
            top = np.float32(max(r, g, b) * (np.float32(1) + rounding / np.float32(255.5)))
            exponent = top.view(np.int32) >> 23  # as IEEE 754 has it: 127 for 1.0
            scale = np.int32((261 - exponent) << 23).view(np.float32)  # takes `top` to 128..256
            if top < _SMALLEST:
                exponent, scale = np.int32(-2), np.float32(0)
            plane[0, x] = min(np.int32(r * scale + rounding), 255)
            plane[1, x] = min(np.int32(g * scale + rounding), 255)
            plane[2, x] = min(np.int32(b * scale + rounding), 255)
            plane[3, x] = exponent + 2


@kernel
def _pack(planes: Codes, packed: Codes) -> int:
    """Run-length encode rows x RGBE x width into `packed`, and return how much of it is used."""
    width, size = planes.shape[2], 0
    for y in range(len(planes)):
        for byte in (2, 2, width >> 8, width & 255):
            packed[size] = byte
            size += 1
        for channel in range(4):
            line, x = planes[y, channel], 0
            while x < width:
                end, limit = x + 1, min(width, x + _LONGEST_RUN)
                while end < limit and line[end] == line[x]:
                    end += 1
                if end - x >= _SHORTEST_RUN:
                    packed[size], packed[size + 1] = 128 + end - x, line[x]
                    size += 2
                else:
                    end = _end_of_literal(line, x)
                    packed[size] = end - x
                    source, target = line[x:end], packed[size + 1 :]
                    for i in range(len(source)):
                        target[i] = source[i]
                    size += 1 + end - x
                x = end
    return size


@inlined
def _end_of_literal(line: Codes, start: int) -> int:
    """Return where the next run begins, looking only at every `_SHORTEST_RUN`th byte."""
    limit = min(len(line), start + _LONGEST_LITERAL)
    for x in range(start + _SHORTEST_RUN, limit - _SHORTEST_RUN + 1, _SHORTEST_RUN):
        block, differences = line[x:], 0
        for i in range(1, _SHORTEST_RUN):
            differences |= block[i] ^ block[0]
        if not differences:
            return x
    return limit
