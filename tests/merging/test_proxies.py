"""The small pictures on which motion is decided."""

import numpy as np
import pytest

from hdrmerge.imaging.bracket import shrink


@pytest.mark.parametrize("factor", range(2, 13))
def test_a_proxy_is_the_mean_of_its_squares(factor):
    picture = np.random.default_rng(factor).integers(256, size=(301, 403, 3), dtype=np.uint8)
    rows, columns = 301 // factor, 403 // factor
    squares = picture[: rows * factor, : columns * factor].reshape(rows, factor, columns, factor, 3)
    error = shrink(picture, factor) - squares.mean(axis=(1, 3))
    assert np.abs(error).max() < 1.5
    assert abs(error.mean()) < 0.15  # One halving is 1/8 too high, and two are not 1/4.
