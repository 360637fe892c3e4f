"""From what decoders and callers give, to three channels of 8- or 16-bit codes."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hdrmerge.arrays import Codes, Floats
from hdrmerge.parallel import spans

TOP = 65_535
STRIP_ROWS = 64  # keeps temporary arrays in the processor's cache


def three_channels(picture: NDArray[Any]) -> NDArray[Any]:
    """Drop alpha and repeat grey. What is contiguous RGB already is not copied."""
    picture = np.atleast_3d(picture)
    if picture.shape[2] < 3:
        return np.repeat(picture[..., :1], 3, axis=2)
    return np.ascontiguousarray(picture[..., :3])


def to_codes(picture: NDArray[Any]) -> Codes:
    """Return RGB codes. Floats run from 0 to 1, and take 16 bits."""
    picture = three_channels(picture)
    return quantise(picture) if picture.dtype.kind == "f" else picture


def widen(codes: NDArray[Any], bits: int) -> Codes:
    """Stretch codes of so many bits to 16, so that the top code stays the top code."""
    return _by_strips(codes, lambda strip: strip / np.float32(2**bits - 1))


def quantise(values: Floats, white: float = 1, gamma: float = 1) -> Codes:
    """Return 16-bit codes of (values / white) ** (1 / gamma). NaN becomes black."""

    def encode(strip: Floats) -> Floats:
        return cv2.pow(np.fmin(np.fmax(strip, 0), white) / np.float32(white), 1 / gamma)

    return _by_strips(values, encode)


def _by_strips(picture: NDArray[Any], to_unit_range: Callable[[Floats], Floats]) -> Codes:
    codes = np.empty(picture.shape, np.uint16)
    for rows in spans(len(picture), STRIP_ROWS):
        strip = picture[rows].astype(np.float32).reshape(rows.stop - rows.start, -1)
        codes[rows] = np.rint(to_unit_range(strip) * TOP).reshape(codes[rows].shape)
    return codes
