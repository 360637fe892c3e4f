"""Codes that two frames gave to the same light: the evidence for a curve and for exposures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.bracket import Frame, proxy_factor, rescale_homography

_PATCH = 4  # the side, in proxy pixels, of the squares whose means are compared
_PATCHES = 12_000
_LEVELS = 48  # matches for each pair of frames and channel, at most
_LEAST_PATCHES = 3  # for a match
_BLACK, _WHITE = 0.5 / 255, 252 / 255  # a mean beyond these hides clipped pixels
_TOLERANCES = (8, 5, 4)  # in each round, how many typical deviations make a patch a moving one
_LEAST_DEVIATION = 0.5 / 255
_LOWEST_WHITE = 235 / 255  # video levels; no camera clips lower


@dataclass(frozen=True, eq=False)
class Matches:
    """Row by row: `frames[0]` recorded `codes[0]` where `frames[1]` recorded `codes[1]`."""

    frames: Floats  # 2 x n indices, the darker frame first
    codes: Floats  # 2 x n, as a share of `white`
    channels: Floats  # n
    scatter: Floats  # n; the standard error of a code
    white: float  # the share of the top code at which the camera clips

    def __len__(self) -> int:
        return len(self.channels)


@dataclass(frozen=True, eq=False)
class _Patches:
    """The same small squares of the scene, in one frame. Arrays are RGB x patches, in 0..1."""

    means: Floats
    roughness: Floats  # one for each patch
    covered: Mask


def match_frames(frames: Sequence[Frame], find_white: bool = True) -> Matches:
    """Match each frame with the next two brighter ones."""
    places = _places(*frames[0].proxy.shape[:2])
    patches = [_patches(frame, places) for frame in frames]
    white = _white_level(patches) if find_white else 1.0
    pairs = [(i, j) for i in range(len(frames)) for j in (i + 1, i + 2) if j < len(frames)]
    blocks = []
    for pair in pairs:
        means = _still_means(patches[pair[0]], patches[pair[1]]) / white
        for channel in range(3):
            levels = _levels(means[:, channel])
            labels = np.repeat([[*pair, channel]], levels.shape[1], axis=0).T
            blocks.append(np.vstack([labels, levels]))
    rows = np.hstack(blocks)
    return Matches(rows[:2].astype(int), rows[3:5], rows[2].astype(int), rows[5], white)


def _places(height: int, width: int) -> Floats:
    """Return the (x, y) of each patch's pixels, as pixels x patches x 2."""
    stride = max(_PATCH, round(math.sqrt(height * width / _PATCHES)))
    corners = np.mgrid[
        : max(1, width - _PATCH + 1) : stride, : max(1, height - _PATCH + 1) : stride
    ]
    within = np.mgrid[:_PATCH, :_PATCH].reshape(2, -1).T
    return (within[:, None] + corners.T.reshape(-1, 2)).astype(np.float32)


def _patches(frame: Frame, places: Floats) -> _Patches:
    if frame.homography is not None:
        matrix = rescale_homography(frame.homography, proxy_factor(*frame.pixels.shape[:2]))
        places = cv2.perspectiveTransform(places, matrix)
    pixels = cv2.remap(frame.proxy, places, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    x, y = places[len(places) // 2].T
    covered = (x >= 0) & (y >= 0) & (x < frame.proxy.shape[1]) & (y < frame.proxy.shape[0])
    means = pixels.sum(axis=0, dtype=np.float32).T / (len(pixels) * frame.top_code)
    ranges = (pixels.max(axis=0) - pixels.min(axis=0)).T.astype(np.float32) / frame.top_code
    return _Patches(np.ascontiguousarray(means), ranges[0] + ranges[1] + ranges[2], covered)


def _white_level(patches: Sequence[_Patches]) -> float:
    """Find a level below the top code at which the two brightest frames both pile up."""
    tops = [np.quantile(frame.means.min(axis=0), [0.99, 0.998]) for frame in patches[-2:]]
    level = round(float(np.min(tops)) * 255) / 255
    return level if level >= _LOWEST_WHITE and np.ptp(tops) < 1 / 255 else 1.0


def _still_means(darker: _Patches, brighter: _Patches) -> Floats:
    """Return 2 x RGB x n means of the patches that are smooth and the same in both frames.

    Pairing the frames' sorted intensities gives a mapping between them that motion hardly
    disturbs. Patches far from it have moved; without them, the next mapping is better.
    """
    chosen = np.flatnonzero(darker.covered & brighter.covered)
    means = np.stack([darker.means, brighter.means]).take(chosen, axis=2)
    if len(chosen) < _LEAST_PATCHES:
        return means
    roughness = (darker.roughness + brighter.roughness)[chosen]
    means = means.compress(_smoother_half(means.sum(axis=(0, 1)) / 6, roughness), axis=2)
    still = means
    for tolerance in _TOLERANCES:
        deviations = _deviations(means, still)
        telling = (means[0, 1] > _BLACK) & (means[1, 1] < _WHITE)
        usual = np.median(deviations[telling]) if telling.any() else 0
        still = means.compress(deviations <= tolerance * max(usual, _LEAST_DEVIATION), axis=2)
        if still.shape[2] < _LEAST_PATCHES:
            break
    return still


def _smoother_half(brightness: Floats, roughness: Floats) -> Mask:
    """Choose among patches of like brightness, since the mean of an edge is off the curve."""
    levels = (brightness * (_LEVELS - 1)).astype(int)
    usual = np.bincount(levels, roughness) / np.maximum(np.bincount(levels), 1)
    return roughness <= usual[levels] + _LEAST_DEVIATION


def _deviations(means: Floats, still: Floats) -> Floats:
    """Return each patch's largest distance, over the channels, from the mapping of `still`."""
    darker, brighter = np.sort(still, axis=2)
    grid = np.linspace(0, 2, 1021)  # a sum of two codes, to half a code
    sums = np.rint((means[0] + means[1]) * 510).astype(int)
    gaps = [
        np.interp(grid, low + high, high - low)[index]
        for low, high, index in zip(darker, brighter, sums, strict=True)
    ]
    return abs(means[1] - means[0] - gaps).max(axis=0)


def _levels(means: Floats) -> Floats:
    """Average 2 x n paired means into a few levels: rows of darker, brighter and scatter."""
    ordered = np.sort(means, axis=1)
    ordered = ordered.compress((ordered[0] > _BLACK) & (ordered[1] < _WHITE), axis=1)
    levels = (((ordered[0] + ordered[1]) / 2) ** 0.75 * _LEVELS).astype(int)
    counts = np.bincount(levels)
    full = counts >= _LEAST_PATCHES
    codes = [np.bincount(levels, row)[full] / counts[full] for row in ordered]
    return np.stack([*codes, 1.5 / 255 / np.sqrt(counts[full])])
