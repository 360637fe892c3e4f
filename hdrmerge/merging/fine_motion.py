"""Motion that is too thin to show in a proxy: twigs, hair and wires, found at full size."""

from typing import NamedTuple

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats
from hdrmerge.merging.blend import Layer
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import inlined, kernel

NOISE = 4  # deviations by which two frames may differ,
CONTRAST = 0.25, 0.5  # plus this share of the light: for a camera without a twist, and with one
SPREAD = 2  # pixels: a thin thing's soft edge reaches this far beyond what is found of it
FADE = 3  # pixels
SWAY = 8  # widths: how far from its place in the anchor a thin thing is looked for
GLARING = np.float32(0.9)  # of the last sound code
LEVELS = 1024


def conflict_scales(anchor: FrameTables, other: FrameTables) -> Floats:
    """Return 2 x codes: both frames' green on a scale where still pixels differ by less than 1."""
    levels = np.linspace(0, 1, LEVELS) ** 2 * min(anchor.ceilings[1], other.ceilings[1])
    noise = np.hypot(*(each.at(each.noise, levels) for each in (anchor, other)))
    blacks = max(anchor.black_error, other.black_error)
    tolerance = NOISE * noise + blacks + np.interp(anchor.twist, (0, 1), CONTRAST) * levels
    scale = np.cumsum(np.gradient(levels) / tolerance)
    rows = [np.interp(each.radiance[:, 1], levels, scale) for each in (anchor, other)]
    return np.array(rows, np.float32)


def without_fine_motion(layer: Layer, anchor: Layer, scales: Floats, width: int) -> Layer:
    """Take the trust from `layer` around things of up to `width` pixels that only one frame has.

    Its `trust` is changed in place.
    """
    shape, tables = layer.codes.shape[:2], anchor.tables
    trust = np.ones(shape, np.float32) if layer.trust is None else layer.trust
    kept = trust[:0] if anchor.trust is None else anchor.trust
    limits = tuple(tables.last_sound_code * GLARING / tables.to_green)
    _distrust(_Anchor(anchor.codes, kept, limits), layer.codes, scales, width, trust)
    return layer._replace(trust=trust)


class _Anchor(NamedTuple):
    codes: Codes
    trust: Floats  # empty if it is 1 everywhere
    limits: tuple[float, ...]  # the codes of R, G and B above which it glares


@kernel
def _distrust(anchor: _Anchor, second: Codes, scales: Floats, width: int, trust: Floats) -> None:
    """Lower `trust` around the thin things that only one of two frames has."""
    first, ours, theirs = anchor.codes, scales[0], scales[1]
    for y in range(len(trust)):
        own, other = first[y].reshape(-1), second[y].reshape(-1)
        x = _next_conflict(own, other, ours, theirs, 0)
        while x < trust.shape[1]:
            if _stands(anchor, y, x):
                sign = np.float32(1 if ours[first[y, x, 1]] > theirs[second[y, x, 1]] else -1)
                alone = _is_alone((first, ours), (second, theirs), (y, x), sign, width)
                if not alone:
                    alone = _is_alone((second, theirs), (first, ours), (y, x), -sign, width)
                in_glare = _glares(anchor, y, x)
                if alone and (
                    not in_glare or _lies_elsewhere(first, second, scales, (y, x), width)
                ):
                    _clear_around(trust, y, x, anchor, in_glare)
            x = _next_conflict(own, other, ours, theirs, x + 1)


@inlined
def _stands(anchor: _Anchor, y: int, x: int) -> bool:
    """Where the anchor's moment was given up, it cannot object to another frame."""
    return len(anchor.trust) == 0 or bool(anchor.trust[y, x] >= 1)


@inlined
def _glares(anchor: _Anchor, y: int, x: int) -> bool:
    """Whether the anchor is so near clipping that it cannot stand in for a darker frame."""
    pixel, limits = anchor.codes[y, x], anchor.limits
    return bool(pixel[0] > limits[0] or pixel[1] > limits[1] or pixel[2] > limits[2])


@inlined
def _lies_elsewhere(
    first: Codes, second: Codes, scales: Floats, at: tuple[int, int], width: int
) -> bool:
    """Whether `first` has a dark thing that `second` lacks, in the same row or column.

    If it has none, nothing moved: a highlight's glare has merely swallowed a thin, dark thing.
    """
    (y, x), ours, theirs, reach = at, scales[0], scales[1], SWAY * width
    for column in range(max(x - reach, 0), min(x + reach + 1, first.shape[1])):
        if theirs[second[y, column, 1]] - ours[first[y, column, 1]] > 1:
            return True
    for row in range(max(y - reach, 0), min(y + reach + 1, len(first))):
        if theirs[second[row, x, 1]] - ours[first[row, x, 1]] > 1:
            return True
    return False


@inlined
def _next_conflict(own: Codes, other: Codes, ours: Floats, theirs: Floats, x: int) -> int:
    """Return the first pixel from `x` on where two rows of RGB, RGB, ... differ, or their width."""
    i, end = np.uintp(3 * x + 1), np.uintp(len(own))
    while i < end and abs(ours[own[i]] - theirs[other[i]]) <= np.float32(1):
        i += np.uintp(3)
    return int(np.intp(i)) // 3


@inlined
def _clear_around(trust: Floats, y: int, x: int, anchor: _Anchor, even_glare: bool) -> None:
    """Take all trust within `SPREAD` of a pixel, and less and less over `FADE` pixels more."""
    reach = SPREAD + FADE
    for row in range(max(y - reach + 1, 0), min(y + reach, len(trust))):
        for column in range(max(x - reach + 1, 0), min(x + reach, trust.shape[1])):
            taken = min(reach - abs(row - y), FADE) * min(reach - abs(column - x), FADE)
            left = np.float32(FADE**2 - taken) / np.float32(FADE**2)
            if _stands(anchor, row, column) and (even_glare or not _glares(anchor, row, column)):
                trust[row, column] = min(trust[row, column], left)


@inlined
def _is_alone(
    frame: tuple[Codes, Floats],
    other: tuple[Codes, Floats],
    at: tuple[int, int],
    sign: np.float32,
    width: int,
) -> bool:
    """Whether a pixel lies on a thin thing, brighter if `sign` is 1, that `other` has not nearby.

    An edge that a camera moved a little, by blooming or sharpening, is not thin.
    """
    (codes, scale), (other_codes, other_scale), (y, x) = frame, other, at
    bottom, right = len(codes) - 1, codes.shape[1] - 1
    least = sign * scale[codes[y, x, 1]] - np.float32(1)
    for row in range(max(y - 1, 0), min(y + 1, bottom) + 1):
        for column in range(max(x - 1, 0), min(x + 1, right) + 1):
            if sign * other_scale[other_codes[row, column, 1]] > least:
                return False
    across = max(
        sign * scale[codes[y, max(x - width, 0), 1]],
        sign * scale[codes[y, min(x + width, right), 1]],
    )
    down = max(
        sign * scale[codes[max(y - width, 0), x, 1]],
        sign * scale[codes[min(y + width, bottom), x, 1]],
    )
    return min(across, down) < least
