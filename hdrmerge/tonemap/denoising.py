"""Quiet shadows, on sRGB codes: no colour noise, and no hot pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Planes
from hdrmerge.imaging.statistics import median
from hdrmerge.imaging.strips import strips
from hdrmerge.runtime.kernels import inlined, kernel
from hdrmerge.runtime.parallel import thread_map

_BLOCK = 4  # Colour noise comes in blotches, so the quiet colour is a median of blocks this wide.
_NOISE_BANDS, _BAND_ROWS = 12, 16  # in which the noise is measured
_VISIBLE, _DEEP = 0.03, np.float32(0.22)  # tones; black hides noise, and deep shadows have most

# Tones up to the first are shadows, and from the second they are left alone.
_SHADOWS = (0.45, 0.75)
# In units of the measured noise: differences of colour and of brightness that are halved.
_COLOUR_NOISE, _GRAIN = np.float32(5), 1.0
# In deep shadows this tone always counts as colour noise, since a dark thing that moved comes from
# one frame and is noisier than the rest. Below this many pixels a side, it is more likely detail.
_DEEP_COLOUR, _FULL_SIZE = 0.05, 1500
_MOST_NOISE = 0.03  # tone; more than this is the scene's own colour
_LEAST_NOISE = 0.004  # tone; what --denoise 1 assumes of the cleanest picture
# A hot pixel outshines all the ring around it by this tone, and by more where that is not plain.
_SPECK = np.float32(0.035)
_REACH = 2  # The ring lies this many pixels away. The kernels spell its offsets out.

_RED, _GREEN, _BLUE = np.float32(0.299), np.float32(0.587), np.float32(0.114)  # JPEG's luma
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # Kernels stay in float32.
_TOP = np.float32(65535)

Lines = tuple[Codes, Codes, Codes]  # R, G and B of one row


def denoise(picture: Planes, amount: float, stars: bool) -> None:
    """Take colour noise and hot pixels out of the shadows of a 16-bit `picture`.

    Args:
        picture: It is changed in place.
        amount: -1 does nothing; 0 removes the noise that is measured; 1 also smooths the grain,
            and reaches the highlights.
        stars: whether white specks are to be kept.
    """
    if amount == -1:
        return
    more, (height, width) = max(amount, 0), picture.shape[1:]
    medians = thread_map(_block_medians, list(picture))
    noise = np.maximum(_colour_noise(picture, medians), more * _LEAST_NOISE) * (1 + amount)
    deep_colour = _DEEP_COLOUR * min(max(height, width) / _FULL_SIZE, 1) * (1 + amount)
    tones = _TOP * np.array([*np.add(_SHADOWS, more), *noise, deep_colour])
    settings = np.array([*tones, _GRAIN * (1 + 2 * more), stars], np.float32)
    mirrored = np.pad(np.arange(height), _REACH, "symmetric")

    def margins(rows: slice) -> tuple[Planes, Planes]:
        around = mirrored[rows.start : rows.stop + 2 * _REACH]
        return picture[:, around[:_REACH]], picture[:, around[-_REACH:]]

    def fill(task: tuple[slice, tuple[Planes, Planes]]) -> None:
        rows, (above, below) = task
        part = np.concatenate([above, picture[:, rows], below], axis=1).reshape(-1, width)
        padded = cv2.copyMakeBorder(part, 0, 0, _REACH, _REACH, cv2.BORDER_REFLECT)
        planes, quiet = padded.reshape(3, -1, padded.shape[1]), _quiet(medians, rows)
        _denoise(planes, quiet, settings, _Row.empty(width), picture, rows.start)

    # The margins are copied before any strip changes.
    thread_map(fill, [(rows, margins(rows)) for rows in strips(picture[0])])


class _Row(NamedTuple):
    """One row of the picture, as it passes from step to step."""

    rgb: Floats  # 3 x width
    quiet_luma: Floats
    column_luma: Floats  # the mean of three rows
    lift: Floats  # the luma above the quiet one
    hot: Floats  # from 0 to 1
    apart: Floats  # the squared difference from the quiet colour
    removed: Floats  # the share of the colour's difference from the quiet one
    grain: Floats  # the luma to remove
    ring: Codes  # 3 x width: the brightest values at a distance of `_REACH`

    @classmethod
    def empty(cls, width: int) -> "_Row":
        rgb, ring = np.empty((3, width), np.float32), np.empty((3, width), np.uint16)
        lines = np.empty((7, width + 2 * _REACH), np.float32)
        quiet_luma, column_luma, lift, hot, apart, removed, grain = lines
        return cls(rgb, quiet_luma, column_luma, lift, hot, apart, removed, grain, ring)


def _block_medians(plane: Codes) -> Codes:
    """Return a small plane without blotches, in which large edges stay roughly in place."""
    short = (0, -plane.shape[0] % _BLOCK, 0, -plane.shape[1] % _BLOCK)
    blocks = cv2.copyMakeBorder(plane, *short, cv2.BORDER_REPLICATE) if any(short) else plane
    for _ in range(_BLOCK // 2):  # OpenCV halves a picture much faster than it quarters one.
        blocks = cv2.resize(blocks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.medianBlur(blocks, 5)


def _quiet(medians: Sequence[Codes], rows: slice) -> tuple[Codes, ...]:
    """Return some rows of each of `medians` at full size. They may be a little wider."""
    first = max(rows.start // _BLOCK - 1, 0)
    near = slice(first, rows.stop // _BLOCK + 2)
    wanted = slice(rows.start - first * _BLOCK, rows.stop - first * _BLOCK)
    return tuple(cv2.resize(each[near], None, fx=_BLOCK, fy=_BLOCK)[wanted] for each in medians)


def _colour_noise(picture: Planes, medians: Sequence[Codes]) -> Floats:
    """Return how far a colour typically is from its quiet one, in deep and in light shadows."""
    (height, width), found = picture.shape[1:], []
    for row in np.linspace(0, max(height - _BAND_ROWS, 0), _NOISE_BANDS).astype(int):
        rows = slice(row, min(row + _BAND_ROWS, height))
        bands = picture[:, rows], _quiet(medians, rows)
        pair = np.vstack([np.dstack([plane[::3, :width:3] for plane in band]) for band in bands])
        found.append(cv2.cvtColor(pair / _TOP, cv2.COLOR_RGB2YCrCb).reshape(2, -1, 3))
    own, quiet = np.concatenate(found, axis=1)
    ranges = np.digitize(quiet[:, 0], (_VISIBLE, float(_DEEP), _SHADOWS[0]))
    deep, light = (_noise_among((own - quiet)[ranges == index]) for index in (1, 2))
    return np.array([max(deep, light), light])


def _noise_among(differences: Floats) -> float:
    if not len(differences):
        return 0
    luma, *chroma = differences.T
    colour, grey = median(np.hypot(*chroma)), median(np.abs(luma))
    # Noise varies the colour about as much as the brightness. Texture varies it far less.
    return min(colour * min(1.5 * colour / max(grey, 1e-6), 1), _MOST_NOISE)


@kernel
def _denoise(
    padded: Planes, quiet: tuple[Codes, ...], settings: Floats, row: _Row, picture: Planes, top: int
) -> None:
    """Fill `picture` from row `top` on. Each step is a short loop, in which pixels overlap."""
    for y in range(len(quiet[0])):
        calm = quiet[0][y], quiet[1][y], quiet[2][y]
        _look_around(padded, y, row)
        _mend_hot_pixels(padded, y, calm, settings, row)
        _find_noise(calm, settings, row)
        for c in range(3):
            values, aim, line = row.rgb[c], calm[c], picture[c, top + y]
            for x in range(len(line)):
                value = values[x] + row.removed[x] * (np.float32(aim[x]) - values[x]) - row.grain[x]
                line[x] = np.int32(min(max(value, _ZERO), _TOP) + _HALF)


@inlined
def _look_around(padded: Planes, y: int, row: _Row) -> None:
    """Fill the row's `ring` and `column_luma`."""
    for c in range(3):
        ring, first, last = row.ring[c], padded[c, y], padded[c, y + 4]
        above, own, below = padded[c, y + 1], padded[c, y + 2], padded[c, y + 3]
        for x in range(len(ring)):
            left, right = (
                max(above[x], own[x], below[x]),
                max(above[x + 4], own[x + 4], below[x + 4]),
            )
            up = max(first[x], first[x + 1], first[x + 2], first[x + 3], first[x + 4])
            down = max(last[x], last[x + 1], last[x + 2], last[x + 3], last[x + 4])
            ring[x] = max(left, right, up, down)
    for x in range(padded.shape[2]):
        total = _ZERO
        for step in range(1, 4):
            total += _luma(padded[0, y + step, x], padded[1, y + step, x], padded[2, y + step, x])
        row.column_luma[x] = total / np.float32(3)


@inlined
def _mend_hot_pixels(padded: Planes, y: int, quiet: Lines, settings: Floats, row: _Row) -> None:
    """Fill the row's `rgb`, `quiet_luma` and `hot`."""
    dark, bright, _, _, _, _, stars = settings
    ring = row.ring
    for x in range(ring.shape[1]):
        red = np.float32(padded[0, y + 2, x + 2]) - np.float32(ring[0, x])
        green = np.float32(padded[1, y + 2, x + 2]) - np.float32(ring[1, x])
        blue = np.float32(padded[2, y + 2, x + 2]) - np.float32(ring[2, x])
        excess = max(red, green, blue) - stars * np.float32(3) * max(min(red, green, blue), _ZERO)
        row.quiet_luma[x] = luma = _luma(quiet[0][x], quiet[1][x], quiet[2][x])
        rough = max(_luma(ring[0, x], ring[1, x], ring[2, x]) - luma, _ZERO)
        hot = _share(excess / (_SPECK * _TOP + rough) - _ONE)
        row.hot[x] = hot * _share((bright - luma) / (bright - dark))
    for c in range(3):
        own, aim, values = padded[c, y + 2], quiet[c], row.rgb[c]
        for x in range(ring.shape[1]):
            value = np.float32(own[x + 2])
            values[x] = value + row.hot[x] * (np.float32(aim[x]) - value)


@inlined
def _find_noise(quiet: Lines, settings: Floats, row: _Row) -> None:
    """Fill the row's `removed` and `grain`."""
    dark, bright, deep_noise, light_noise, deep_colour, grain_factor, _ = settings
    rgb, near, width = row.rgb, row.column_luma, row.ring.shape[1]
    for x in range(width):
        luma = _luma(rgb[0, x], rgb[1, x], rgb[2, x])
        lift, grain = (
            luma - row.quiet_luma[x],
            luma - (near[x + 1] + near[x + 2] + near[x + 3]) / np.float32(3),
        )
        red, blue = (
            rgb[0, x] - np.float32(quiet[0][x]) - lift,
            rgb[2, x] - np.float32(quiet[2][x]) - lift,
        )
        # Where the brightness differs too, the colour belongs to a thing and not to noise.
        row.apart[x] = _HALF * (red * red + blue * blue + (lift - grain) * (lift - grain))
        row.grain[x], row.lift[x] = grain, lift
    for x in range(width):
        shadow = _share((bright - row.quiet_luma[x]) / (bright - dark))
        deep = _share(np.float32(2.5) - row.quiet_luma[x] * (np.float32(1.5) / (_DEEP * _TOP)))
        noise, grain = light_noise + deep * (deep_noise - light_noise), row.grain[x]
        removed = shadow * _share_of_noise(
            row.apart[x], max(_COLOUR_NOISE * noise, deep * deep_colour)
        )
        grain *= shadow * (_ONE - row.hot[x]) * _share_of_noise(grain * grain, grain_factor * noise)
        row.removed[x], row.grain[x] = removed, grain - removed * row.lift[x]


@inlined
def _share(value: np.float32) -> np.float32:
    return min(max(value, _ZERO), _ONE)


@inlined
def _luma(r: np.float32, g: np.float32, b: np.float32) -> np.float32:
    return _RED * np.float32(r) + _GREEN * np.float32(g) + _BLUE * np.float32(b)


@inlined
def _share_of_noise(squared: np.float32, limit: np.float32) -> np.float32:
    """Return nearly 1 for a difference, given `squared`, below `limit`, and nearly 0 above it."""
    ratio = squared / (limit * limit + np.float32(1e-3))
    return _ONE / (_ONE + ratio * ratio)
