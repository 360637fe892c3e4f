"""Reducing a picture to a given size."""

from typing import Any

import cv2
from numpy.typing import NDArray


def reduced(picture: NDArray[Any], long_edge: int | None) -> NDArray[Any]:
    """Return the picture with no side longer than `long_edge`. It is never enlarged."""
    height, width = picture.shape[:2]
    if long_edge is None or long_edge >= max(height, width):
        return picture
    scale = long_edge / max(height, width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
