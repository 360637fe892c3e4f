"""From linear light to sRGB codes: a gain that varies with place and level, then a curve."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hdrmerge.arrays import Codes, Floats
from hdrmerge.compiled import kernel
from hdrmerge.parallel import thread_map
from hdrmerge.write.strips import strips

# The levels, in stops from white, at which gains are tabulated. Beyond them, gains stay constant.
_DARKEST, _BRIGHTEST, _STEPS_PER_STOP = -14, 14, 2
LEVELS = np.linspace(_DARKEST, _BRIGHTEST, (_BRIGHTEST - _DARKEST) * _STEPS_PER_STOP + 1)

_RED, _GREEN, _BLUE = np.float32(0.2126), np.float32(0.7152), np.float32(0.0722)  # Rec.709's
_CURVE_ENTRIES = 65536  # spaced by their square root, so that shadows are finely resolved


@dataclass(frozen=True, eq=False)
class Tone:
    """A rendering: curve(pixel x exposure x 2^gain), for each channel."""

    exposure: float
    curve: Callable[[Floats], Floats]  # from light, 0 to `white`, to sRGB codes, 0 to 1
    white: float
    gains: Floats  # rows x columns x LEVELS, in stops; its corners are the picture's corners


def srgb_to_linear(codes: Floats) -> Floats:
    return np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(light: Floats) -> Floats:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def level_of(pixels: Floats) -> Floats:
    """Return the stops that choose a pixel's gain: between its luminance and its top channel."""
    red, green, blue = np.moveaxis(pixels, -1, 0)
    luminance = _RED * red + _GREEN * green + _BLUE * blue
    top = np.maximum(np.maximum(red, green), blue)
    return np.log2(np.maximum(luminance / 2 + top / 2, np.finfo(np.float32).tiny))


def render(pixels: Floats, tone: Tone, dtype: type[np.unsignedinteger]) -> Codes:
    height, width = pixels.shape[:2]
    light = np.linspace(0, 1, _CURVE_ENTRIES, dtype=np.float32) ** 2 * np.float32(tone.white)
    curve = np.rint(np.clip(tone.curve(light), 0, 1) * np.iinfo(dtype).max).astype(dtype)
    gains = (tone.gains - math.log2(tone.white)).astype(np.float32)
    down, across = _positions(height, gains.shape[0]), _positions(width, gains.shape[1])
    picture = np.empty(pixels.shape, dtype)

    def fill(rows: slice) -> None:
        exposure = np.float32(tone.exposure)
        _render(pixels[rows], exposure, gains, down[rows], across, curve, picture[rows])

    thread_map(fill, strips(pixels))
    return picture


def _positions(pixels: int, nodes: int) -> Floats:
    return ((np.arange(pixels) + 0.5) * (nodes - 1) / pixels).astype(np.float32)


@kernel
def _render(
    pixels: Floats,
    exposure: np.float32,
    gains: Floats,
    down: Floats,
    across: Floats,
    curve: Codes,
    picture: Codes,
) -> None:
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    last_level, last_entry = np.float32(gains.shape[2] - 1.001), np.float32(len(curve) - 1)
    plane = np.empty(gains.shape[1:], np.float32)
    for y in range(len(pixels)):
        row = min(int(down[y]), len(gains) - 2)
        part = np.float32(down[y] - row)
        for i in range(plane.shape[0]):
            for k in range(plane.shape[1]):
                plane[i, k] = gains[row, i, k] + part * (gains[row + 1, i, k] - gains[row, i, k])
        for x in range(pixels.shape[1]):
            r, g, b = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2]
            grey = _RED * r + _GREEN * g + _BLUE * b
            level = np.log2((grey + max(r, g, b)) * half * exposure)
            level = (level - np.float32(_DARKEST)) * np.float32(_STEPS_PER_STOP)
            level = min(level, last_level) if level > 0 else zero
            i, k = min(int(across[x]), len(plane) - 2), int(level)
            u, w = across[x] - np.float32(i), level - np.float32(k)
            left = plane[i, k] + w * (plane[i, k + 1] - plane[i, k])
            right = plane[i + 1, k] + w * (plane[i + 1, k + 1] - plane[i + 1, k])
            gain = np.exp2(left + u * (right - left)) * exposure
            lowest = min(r, g, b)
            if lowest < 0:
                kept = grey / (grey - lowest) if grey > 0 else zero
                r, g, b = (
                    grey + kept * (r - grey),
                    grey + kept * (g - grey),
                    grey + kept * (b - grey),
                )
            for channel, value in enumerate((r * gain, g * gain, b * gain)):
                value = min(value, one) if value > 0 else zero
                picture[y, x, channel] = curve[int(np.sqrt(value) * last_entry + half)]
