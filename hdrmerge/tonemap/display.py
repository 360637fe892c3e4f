"""From linear light to sRGB codes: a tone that depends on place and level, and then its colour.

A level is brightness in the scene, in stops from 1.0. A tone is brightness on the screen, on the
scale of sRGB's codes from 0 to 1. Tones may run past both ends, and are rolled off here.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices, Planes
from hdrmerge.imaging.spaces import into_gamut
from hdrmerge.imaging.strips import strips
from hdrmerge.runtime.kernels import inlined, kernel
from hdrmerge.runtime.parallel import thread_map

LEVEL_STEP = 0.5  # stops between the levels at which tones are tabulated
BLACK = -100  # the level of a pixel with no light at all

_RED, _GREEN, _BLUE = np.float32(0.2126), np.float32(0.7152), np.float32(0.0722)  # Rec.709's
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # Kernels stay in float32.
_TOP = np.float32(65535)

_TOE = np.float32(0.04)  # Below this tone, black is approached and never quite reached.
_KNEE = np.float32(0.78)  # Above this, each channel rolls off,
_WHITE = np.float32(1.4)  # to become white here.
_ROLL_OFF = np.float32(1 / (1 - _KNEE) ** 2 - 1 / (_WHITE - _KNEE) ** 2)
_HUE_HELD = np.float32(0.6)  # Rolling off each channel turns sky cyan; this share is undone.
# To the eye and on film, orange grows yellower as it brightens. Without that it looks salmon.
_YELLOW_FROM, _YELLOWING = np.float32(0.7), np.float32(0.6)  # red's tone; share of red - green
# Lamps and the sun lose their colour between these tones, and so outshine the glow around them.
_BLEACH_FROM, _BLEACH_TO = np.float32(0.95), np.float32(1.6)
_SHADOW_RICHNESS = np.float32(1.0)  # is added around a tone of 1/4, or dark skin would look ashen
_FAINT = np.float32(0.004)  # the squared warmth of a cast too faint to tell where it falls
_TINT = np.float32(0.02)  # the squared chroma, for a tone of 1, below which a colour is a tint


@dataclass(frozen=True)
class Colour:
    """How a pixel is coloured, once it has its tone."""

    richness: float = 0.0  # 0 shows the square root of the channels' ratios, 1 the ratios
    saturation: float = 1.0
    # A room's cast is removed up to the first of these levels, and not at all from the second.
    room: tuple[float, float] = (BLACK - 2, BLACK - 1)
    balance: tuple[float, float, float] = (1.0, 1.0, 1.0)  # the gains that remove it
    whitening: float = 0.0  # the share of its remaining tints that is removed too


@dataclass(frozen=True, eq=False)
class Rendering:
    tones: Floats  # for rows x levels x columns; the grid's corners are the picture's
    first_level: float  # Beyond the first and the last level, tones stay constant.
    colour: Colour
    raised: float  # stops by which the pixels lie above the levels here


def levels_of(pixels: Floats) -> Floats:
    """Return each pixel's level. `pixels` are in gamut."""
    levels = np.empty(pixels.shape[:2], np.float32)
    _split(pixels.reshape(-1), np.empty((3, levels.size), np.float32), levels.reshape(-1))
    return levels


def render(pixels: Floats, rendering: Rendering) -> Planes:
    """Return the sRGB picture, in 16 bits."""
    (height, width), colour, raised = pixels.shape[:2], rendering.colour, rendering.raised
    picture = np.empty((3, height, width), np.uint16)
    tones = np.ascontiguousarray(rendering.tones, np.float32)
    down, across = map(_positions, (height, width), tones.shape[::2])
    table = _Table(tones, down, across, np.float32(rendering.first_level + raised))
    room = np.add(colour.room, raised)
    settings = np.array(
        [colour.richness, colour.saturation, *room, *colour.balance, colour.whitening], np.float32
    )

    def fill(rows: slice) -> None:
        strip, row = into_gamut(pixels[rows]), _Row.empty(width, tones[0].size)
        _develop(strip.reshape(len(strip), -1), rows.start, table, settings, row, picture)

    thread_map(fill, strips(pixels))
    return picture


class _Table(NamedTuple):
    """`Rendering.tones`, and where the picture's rows and columns lie in it."""

    tones: Floats
    down: Floats
    across: Floats
    first_level: np.float32


class _Row(NamedTuple):
    """One row of the picture, as it passes from step to step."""

    rgb: Floats  # 3 x width
    levels: Floats
    tones: Floats
    indoors: Floats  # 1 in the room, and 0 in the view
    saturation: Floats
    between: Floats  # where each pixel lies between two columns of the table
    section: Floats  # of the table at this row: levels x columns, flattened
    nodes: Indices  # in `section`

    @classmethod
    def empty(cls, width: int, nodes: int) -> "_Row":
        rgb, section = np.empty((3, width), np.float32), np.empty(nodes, np.float32)
        levels, tones, indoors, saturation, between = np.empty((5, width), np.float32)
        places = np.empty(width, np.uint32)
        return cls(rgb, levels, tones, indoors, saturation, between, section, places)


def _positions(pixels: int, nodes: int) -> Floats:
    """Return where each pixel's centre lies among the nodes: always before the last."""
    exact = (np.arange(pixels) + 0.5) * (nodes - 1) / pixels
    return np.minimum(exact, nodes - 1.001).astype(np.float32)


@kernel
def _develop(
    strip: Floats, top: int, table: _Table, settings: Floats, row: _Row, picture: Planes
) -> None:
    """Fill `picture` from row `top` on, with rows of RGB, RGB, ...

    Each step is a loop of its own: a processor overlaps the pixels of a short loop, not a long one.
    """
    richness, saturation, room, view, red_gain, green_gain, blue_gain, whitening = settings
    for y in range(top, top + len(strip)):
        _split(strip[y - top], row.rgb, row.levels)
        _look_up(table, y, row)
        for x in range(len(row.tones)):
            row.indoors[x], row.tones[x] = _ramp(row.levels[x], view, room), _with_toe(row.tones[x])
        if not red_gain == green_gain == blue_gain == 1:
            _remove_cast(row.rgb, row.indoors, red_gain, green_gain, blue_gain)
        _take_ratios(row.rgb, row.tones, richness)
        _saturate(row, saturation, whitening)
        _dim(row.rgb)
        _roll_off(row.rgb, picture[0, y], picture[1, y], picture[2, y])


@kernel
def _split(channels: Floats, rgb: Floats, levels: Floats) -> None:
    """Fill `rgb` and `levels` from RGB, RGB, ..."""
    for x in range(len(levels)):
        r, g, b = channels[3 * x], channels[3 * x + 1], channels[3 * x + 2]
        rgb[0, x], rgb[1, x], rgb[2, x], levels[x] = r, g, b, _brightness(r, g, b)
    for x in range(len(levels)):
        levels[x] = _log2(levels[x])


@inlined
def _look_up(table: _Table, y: int, row: _Row) -> None:
    """Fill the row's tones with the table's value at each pixel's place and level."""
    (grid, down, across, first), tones, section = table, row.tones, row.section
    above, below = grid[int(down[y])].reshape(-1), grid[int(down[y]) + 1].reshape(-1)
    v, last, columns = down[y] - np.floor(down[y]), np.float32(grid.shape[1] - 1.001), grid.shape[2]
    for n in range(len(section)):
        section[n] = above[n] + v * (below[n] - above[n])
    for x in range(len(tones)):
        place = min(max(row.levels[x] - first, _ZERO) / np.float32(LEVEL_STEP), last)
        column, step = np.floor(across[x]), np.floor(place)
        row.nodes[x] = np.int32(step * np.float32(columns) + column)
        row.between[x], tones[x] = across[x] - column, place - step
    brighter, one = section[columns:], np.uint64(1)  # Unsigned indices are not checked.
    for x in range(len(tones)):
        i, u = np.uint64(row.nodes[x]), row.between[x]
        low = section[i] + u * (section[i + one] - section[i])
        high = brighter[i] + u * (brighter[i + one] - brighter[i])
        tones[x] = low + tones[x] * (high - low)


@inlined
def _remove_cast(
    rgb: Floats, indoors: Floats, red: np.float32, green: np.float32, blue: np.float32
) -> None:
    """Apply these gains. What lacks the cast, as daylight in a lamp-lit room does, is spared."""
    cast = (blue - red) / (blue + red)
    for x in range(len(indoors)):
        r, g, b = rgb[0, x], rgb[1, x], rgb[2, x]
        warmth = (r - b) / max(r + b, np.float32(2.0**BLACK))
        share = indoors[x] * _ramp(warmth * cast, -_FAINT, cast * cast)
        rgb[0, x] = r * (_ONE + share * (red - _ONE))
        rgb[1, x] = g * (_ONE + share * (green - _ONE))
        rgb[2, x] = b * (_ONE + share * (blue - _ONE))


@inlined
def _take_ratios(rgb: Floats, tones: Floats, richness: np.float32) -> None:
    """Turn light into each channel's tone, as a share of the pixel's."""
    for x in range(len(tones)):
        r, g, b, tone = rgb[0, x], rgb[1, x], rgb[2, x], tones[x]
        scale = _ONE / _brightness(r, g, b)
        rich = richness + _SHADOW_RICHNESS * max(min(tone, _HALF - tone), _ZERO)
        r, g, b = _ratio(r * scale, rich), _ratio(g * scale, rich), _ratio(b * scale, rich)
        rgb[0, x], rgb[1, x], rgb[2, x] = r, g, b


@inlined
def _saturate(row: _Row, saturation: np.float32, whitening: np.float32) -> None:
    """Turn ratios into the channels' tones."""
    rgb, tones = row.rgb, row.tones
    for x in range(len(tones)):
        r, g, b = rgb[0, x], rgb[1, x], rgb[2, x]
        rgb[1, x] = g = g + _yellowing(r, g, b, tones[x])
        chroma = max(r, g, b) - min(r, g, b)
        kept = _ONE - row.indoors[x] * whitening * _TINT / (_TINT + chroma * chroma)
        row.saturation[x] = saturation * kept * _ramp(tones[x], _BLEACH_TO, _BLEACH_FROM)
    for x in range(len(tones)):
        r, g, b, tone, kept = rgb[0, x], rgb[1, x], rgb[2, x], tones[x], row.saturation[x]
        grey = _RED * r + _GREEN * g + _BLUE * b
        rgb[0, x] = tone * max(grey + kept * (r - grey), _ZERO)
        rgb[1, x] = tone * max(grey + kept * (g - grey), _ZERO)
        rgb[2, x] = tone * max(grey + kept * (b - grey), _ZERO)


@inlined
def _dim(rgb: Floats) -> None:
    """A strong colour is first dimmed as a whole, and so stays strong."""
    for x in range(rgb.shape[1]):
        r, g, b = rgb[0, x], rgb[1, x], rgb[2, x]
        peak = max(r, g, b, _KNEE)
        dimming = _ONE + (peak - min(r, g, b)) * (_with_shoulder(peak) - peak) / (peak * peak)
        rgb[0, x], rgb[1, x], rgb[2, x] = r * dimming, g * dimming, b * dimming


@inlined
def _roll_off(rgb: Floats, reds: Codes, greens: Codes, blues: Codes) -> None:
    for x in range(len(reds)):
        r, g, b = rgb[0, x], rgb[1, x], rgb[2, x]
        red, green, blue = _with_shoulder(r), _with_shoulder(g), _with_shoulder(b)
        low, bottom = min(r, g, b), min(red, green, blue)
        slope = (max(red, green, blue) - bottom) / max(max(r, g, b) - low, np.float32(1e-6))
        reds[x] = _code(red + _HUE_HELD * (bottom + slope * (r - low) - red))
        greens[x] = _code(green + _HUE_HELD * (bottom + slope * (g - low) - green))
        blues[x] = _code(blue + _HUE_HELD * (bottom + slope * (b - low) - blue))


@inlined
def _code(tone: np.float32) -> np.int32:
    return np.int32(tone * _TOP + _HALF)


@inlined
def _brightness(r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    """Mix the top channel into luminance, so that a deep blue or a red lamp counts as bright."""
    luminance = _RED * r + _GREEN * g + _BLUE * b
    return max(luminance + np.float32(0.25) * (max(r, g, b) - luminance), np.float32(2.0**BLACK))


@inlined
def _log2(value: np.float32) -> np.float32:
    """Within 1e-5 of a stop, by the series of artanh. numba's own takes one value at a time."""
    bits = np.float32(value).view(np.int32)
    stops = np.int32(bits - np.float32(0.5**0.5).view(np.int32)) >> 23
    rest = np.int32(bits - (stops << 23)).view(np.float32)  # from the root of 1/2 to that of 2
    z = (rest - _ONE) / (rest + _ONE)
    series = z * (_ONE + z * z * (np.float32(1 / 3) + z * z * np.float32(1 / 5)))
    return np.float32(np.int32(stops)) + np.float32(2 / math.log(2)) * series


@inlined
def _ramp(value: np.float32, start: np.float32, end: np.float32) -> np.float32:
    """Return 0 as far as `start`, and 1 from `end` on."""
    return min(max((value - start) / (end - start), _ZERO), _ONE)


@inlined
def _ratio(linear: np.float32, richness: np.float32) -> np.float32:
    root = np.sqrt(linear)
    return root + richness * (linear - root)


@inlined
def _yellowing(r: np.float32, g: np.float32, b: np.float32, tone: np.float32) -> np.float32:
    """Return the green to add to a warm colour. Red, magenta and cool colours get none."""
    orange = min(max(np.float32(4) * (g - b) / max(r - b, np.float32(1e-6)), _ZERO), _ONE)
    return _YELLOWING * orange * max(r - g, _ZERO) * min(max(tone * r - _YELLOW_FROM, _ZERO), _ONE)


@inlined
def _with_toe(tone: np.float32) -> np.float32:
    """Bend the line into a parabola that meets black, level, at minus `_TOE`."""
    short = min(max(_TOE - tone, _ZERO), _TOE + _TOE)
    return max(tone, -_TOE) + short * short / (np.float32(4) * _TOE)


@inlined
def _with_shoulder(tone: np.float32) -> np.float32:
    excess = max(tone - _KNEE, _ZERO)
    return min(min(tone, _KNEE) + excess / np.sqrt(_ONE + _ROLL_OFF * excess * excess), _ONE)
