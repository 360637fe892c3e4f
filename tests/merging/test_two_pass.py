"""Resampling through a homography, against pictures whose value is known everywhere."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrmerge.merging.two_pass import resample

SHAPE = 90, 400


def waves(x, y):
    """Return 16-bit RGB in which each channel waves its own way."""
    phases = np.dstack([x / 5 + y / 9, x / 11 - y / 4, x / 7])
    return 32000 + 30000 * np.sin(phases)


def grid(shape):
    return np.dstack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0]))).astype(float)


def shake(degrees, zoom, shift, tilt):
    turn = cv2.getRotationMatrix2D((200, 45), degrees, zoom)
    turn[:, 2] += shift, -shift / 3
    return np.vstack([turn, [tilt, -tilt, 1]])


@settings(max_examples=40)
@given(
    st.floats(-9, 9) | st.sampled_from([30, 45, 90, 180]),
    st.floats(0.95, 1.05),
    st.floats(-30, 30),
    st.floats(-2e-5, 2e-5),
)
def test_each_pixel_comes_from_where_the_homography_says(degrees, zoom, shift, tilt):
    picture = np.rint(waves(*grid(SHAPE).transpose(2, 0, 1))).astype(np.uint16)
    homography = shake(degrees, zoom, shift, tilt)
    x, y = cv2.perspectiveTransform(grid(SHAPE), homography).transpose(2, 0, 1)
    inside = (x > 2) & (x < SHAPE[1] - 3) & (y > 2) & (y < SHAPE[0] - 3)
    error = np.abs(resample(picture, homography, SHAPE) - waves(x, y))[inside]
    steepest = 30000 / 4  # codes a pixel
    assert error.max() < 0.15 * steepest
    assert error.mean() < 0.04 * steepest


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (37, 3), (20, 141)])
def test_a_whole_shift_copies_the_pixels_and_repeats_the_edge(shape, dtype):
    picture = np.random.default_rng(0).integers(np.iinfo(dtype).max, size=(*shape, 3), dtype=dtype)
    padded = np.pad(picture, ((9, 9), (9, 9), (0, 0)), "edge")
    shift = np.array([[1.0, 0, -9], [0, 1, -9], [0, 0, 1]])
    np.testing.assert_array_equal(resample(picture, shift, padded.shape[:2]), padded)


def test_an_edge_overshoots_without_wrapping_around():
    picture = np.zeros((4, 20, 3), np.uint8)
    picture[:, 10:] = 255
    row = resample(picture, np.array([[1, 0, 0.5], [0, 1, 0], [0, 0, 1]]), (4, 20))[0, :, 0]
    assert row.tolist() == [0] * 9 + [128] + [255] * 10


@settings(max_examples=100)
@given(st.lists(st.sampled_from([0, 1, -1, 0.01, -0.01, 1e9, np.nan]), min_size=4, max_size=4))
def test_no_shift_or_perspective_reads_outside_the_picture(entries):
    surrounded = np.full((3, 30, 40, 3), 255, np.uint8)
    surrounded[1] = 0
    homography = np.eye(3)
    homography[2, :2], homography[:2, 2] = entries[:2], entries[2:]
    assert resample(surrounded[1], homography, (20, 200)).max() < 255
