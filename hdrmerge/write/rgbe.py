"""Radiance .hdr. The encoder is ours because the libraries' can only round down."""

from typing import BinaryIO

import numpy as np

from hdrmerge import colour
from hdrmerge.arrays import Codes, Floats
from hdrmerge.compiled import kernel
from hdrmerge.write.metadata import SOFTWARE, Metadata
from hdrmerge.write.spaces import from_rec709
from hdrmerge.write.strips import stream_strips

LUMENS_PER_WATT = 179  # Radiance's efficacy of white light: a file holds cd/m2 divided by this

_LONGEST_LINE = 126  # bytes; OpenCV cannot read past a line of 127
_RUN_LENGTH_WIDTHS = range(8, 32768)  # Rows of other widths are stored as they are.
_SHORTEST_RUN = 8  # Shorter runs save next to nothing, and take time to find.
_LONGEST_RUN = 127
_LONGEST_LITERAL = 128
_SMALLEST, _LARGEST = np.float32(1e-32), np.float32(1e38)  # what the shared exponent can hold


def write_rgbe(
    stream: BinaryIO,
    pixels: Floats,
    metadata: Metadata,
    primaries: colour.Primaries,
    view: str | None,
) -> None:
    # Radiance's own tools add half a step to what they read, and other readers do not. Each kind
    # of file is rounded so that it is unbiased for the readers that it is meant for.
    scale, rounding = 1.0, 0.5
    if metadata.white_luminance is not None:
        primaries, scale, rounding = colour.RADIANCE, metadata.white_luminance / LUMENS_PER_WATT, 0
    matrix = (scale * from_rec709(primaries)).astype(np.float32)
    weights = colour.luminance_weights(primaries)
    height, width = pixels.shape[:2]

    def encode(rows: slice) -> bytes:
        planes = np.empty((rows.stop - rows.start, 4, width), np.uint8)
        _quantise(
            pixels[rows].reshape(-1, width * 3), matrix, weights, np.float32(rounding), planes
        )
        if width not in _RUN_LENGTH_WIDTHS:
            return planes.transpose(0, 2, 1).tobytes()
        packed = np.empty(2 * planes.size, np.uint8)
        return packed[: _pack(planes, packed)].tobytes()

    stream.write(_header(metadata, primaries, view) + f"\n-Y {height} +X {width}\n".encode())
    stream.writelines(stream_strips(encode, pixels))


def _header(metadata: Metadata, primaries: colour.Primaries, view: str | None) -> bytes:
    tags, white = metadata.tags, metadata.white_luminance
    fields = {
        "SOFTWARE": SOFTWARE,
        "CAMERA": tags.camera,
        "LENS": tags.lens,
        "OWNER": tags.artist,
        "COPYRIGHT": tags.copyright,
        "CAPDATE": metadata.date,
        "LATLONG": tags.position and "{:.6f} {:.6f}".format(*tags.position),
        "UNITS": metadata.units if white is None else f"cd/m2 / {LUMENS_PER_WATT}",
        "WHITELUMINANCE": white and f"{white:.6g}",
        "PROJECTION": metadata.equirectangular and "equirectangular",
        "PRIMARIES": " ".join(f"{number:.5f}" for number in primaries.flat),
        "VIEW": view,
    }
    # Some tools look for a variable anywhere in a line, so a tag's text must not contain one.
    lines = [f"{name}= {text.replace('=', ':')}" for name, text in fields.items() if text]
    cut = [line.encode()[:_LONGEST_LINE].decode(errors="ignore") for line in lines]
    return "\n".join(["#?RADIANCE", *cut, "FORMAT=32-bit_rle_rgbe", ""]).encode()


@kernel
def _quantise(
    rows: Floats, matrix: Floats, weights: Floats, rounding: np.float32, planes: Codes
) -> None:
    """Convert rows of RGB by `matrix`, bring them into gamut, and fill rows x RGBE x width."""
    (rr, rg, rb), (gr, gg, gb), (br, bg, bb) = matrix[0], matrix[1], matrix[2]
    red_weight, green_weight, blue_weight = weights
    zero, one = np.float32(0), np.float32(1)
    for y in range(len(rows)):
        row, plane = rows[y], planes[y]
        for x in range(planes.shape[2]):
            r, g, b = row[3 * x], row[3 * x + 1], row[3 * x + 2]
            r, g, b = rr * r + rg * g + rb * b, gr * r + gg * g + gb * b, br * r + bg * g + bb * b
            grey = red_weight * r + green_weight * g + blue_weight * b
            lowest = min(r, g, b)
            kept = grey / (grey - lowest) if lowest < 0 else one
            grey_part = grey * (one - kept)
            r, g, b = grey_part + kept * r, grey_part + kept * g, grey_part + kept * b
            # The exponent is that of the largest channel once it has been rounded.
            top = min(max(r, g, b) * (one + rounding / np.float32(255)), _LARGEST)
            exponent = np.float32(top).view(np.int32) >> 23
            lit = (grey > 0) & (top > _SMALLEST)
            steps = np.int32((261 - exponent) << 23).view(np.float32)  # 2^(134 - exponent)
            for channel, value in enumerate((r, g, b)):
                mantissa = min(max(value * steps + rounding, zero), np.float32(255))
                plane[channel, x] = np.int32(mantissa if lit else zero)
            plane[3, x] = exponent + 2 if lit else 0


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


@kernel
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
