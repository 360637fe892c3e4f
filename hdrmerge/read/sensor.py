"""RAW files as frames: linear, in the sensor's own channels, clipped where the sensor clips."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import rawpy

from hdrmerge import colour
from hdrmerge.arrays import Codes, Floats, Matrix
from hdrmerge.bracket import Frame
from hdrmerge.parallel import spans, thread_map
from hdrmerge.read.clipping import highlights, plateau
from hdrmerge.read.faults import reading
from hdrmerge.read.header import Header
from hdrmerge.read.pixels import STRIP_ROWS, TOP, three_channels
from hdrmerge.read.raw import UNADJUSTED, default_crop, opened

_LOWEST_LEVEL = 0.5  # of the stated white level; the earliest real sensors clip at about 0.75
_CHANNEL_SPREAD = 0.9  # A sensor's channels clip within 10 % of each other.
_MOST_GAIN = 20  # A white balance that sets channels further apart than this is garbage.
_REACH = 2  # pixels over which demosaicing spreads a photosite's value


@dataclass(frozen=True, eq=False)
class _Developed:
    """A demosaiced frame whose clipping level is not yet known."""

    header: Header
    pixels: Codes  # The stated white level is at `balance` x TOP.
    balance: Floats  # white-balance gains, the largest being 1
    to_rec709: Matrix  # from the sensor's channels
    highlights: list[Floats]  # for each channel, bright photosites as shares of the stated level


def read_raw_frames(headers: Sequence[Header]) -> list[Frame]:
    developed = thread_map(_develop, headers, "Reading")
    level = _clipping_level(developed)
    return thread_map(lambda frame: _finish(frame, level), developed)


def _develop(header: Header) -> _Developed:
    with reading(header.path), opened(header.path) as raw:
        gains = _white_balance(raw)
        bright = _highlights(raw)
        matrix = _colour_matrix(raw) * (gains / gains.min())
        crop = default_crop(raw.sizes)
        # Demosaicing expects grey to be grey, so it gets balanced channels, scaled so that none
        # is cut off. The balance is divided out again when the clipping level is known.
        pixels = raw.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
            user_wb=[*gains, gains[1]],
            highlight_mode=rawpy.HighlightMode.Ignore,
            output_color=rawpy.ColorSpace.raw,
            gamma=(1, 1),
            output_bps=16,
            **UNADJUSTED,
        )
        # LibRaw resamples sensors whose photosites are not square; no crop is stated for those.
        resampled = pixels.shape[:2] != (raw.sizes.height, raw.sizes.width)
    pixels = three_channels(pixels if resampled else pixels[crop])
    return _Developed(header, pixels, gains / gains.max(), matrix, bright)


def _white_balance(raw: rawpy.RawPy) -> Floats:
    """Return the gains that the camera chose or, failing that, those for daylight."""
    if raw.num_colors == 3:
        for stated in (raw.camera_whitebalance, raw.daylight_whitebalance):
            gains = np.array(stated[:3])
            if gains.min() > 0 and gains.max() / _MOST_GAIN < gains.min():
                return gains
    return np.ones(3)


def _colour_matrix(raw: rawpy.RawPy) -> Matrix:
    """Return the matrix from balanced channels to Rec.709: the file's, or else LibRaw's."""
    embedded, from_xyz = raw.color_matrix[:, :3].astype(float), raw.rgb_xyz_matrix[:3]
    if raw.num_colors == 3 and embedded.any() and np.isfinite(embedded).all():
        return embedded
    if raw.num_colors == 3 and from_xyz.any():
        to_sensor = from_xyz @ colour.to_xyz(colour.REC709)
        return np.linalg.inv(to_sensor / to_sensor.sum(axis=1, keepdims=True))
    return np.eye(3)


def _highlights(raw: rawpy.RawPy) -> list[Floats]:
    counts, blacks = raw.raw_image_visible, raw.black_level_per_channel
    span = raw.white_level - min(blacks)
    if (pattern := raw.raw_pattern) is None:  # Linear DNG and sRAW have no mosaic.
        planes = [(channel, counts[..., channel]) for channel in range(raw.num_colors)]
    else:
        side, margins = len(pattern), (-raw.sizes.top_margin, -raw.sizes.left_margin)
        cells = np.ndenumerate(np.roll(pattern, margins, axis=(0, 1)))
        planes = [(channel, counts[y::side, x::side]) for (y, x), channel in cells]
    found: list[list[Floats]] = [[np.empty(0)] for _ in blacks]
    for channel, plane in planes:
        bright = highlights(plane, int(blacks[channel] + span * _LOWEST_LEVEL))
        found[channel].append((bright - blacks[channel]) / span)
    return [np.concatenate(samples) for samples in found]


def _clipping_level(frames: Sequence[_Developed]) -> float:
    """Return the lowest level at which any channel clips at any ISO, as a share of the stated."""
    by_iso = defaultdict(list)
    for frame in frames:
        by_iso[frame.header.tags.iso].append(frame.highlights)
    levels = [1.0]
    for group in by_iso.values():
        channels = [np.concatenate(samples) for samples in zip(*group, strict=True)]
        piles = [level for samples in channels if (level := plateau(samples))]
        levels += [level for level in piles if level >= max(piles) * _CHANNEL_SPREAD]
    return min(levels)


def _finish(frame: _Developed, level: float) -> Frame:
    # One code is allowed for LibRaw's rounding down, so that clipped photosites reach the top.
    gains = TOP / (frame.balance * level * TOP - 1)
    cv2.transform(frame.pixels, np.diag(gains), dst=frame.pixels)
    _spread_clipping(frame.pixels)
    result = Frame.of(str(frame.header.path), frame.pixels, frame.header.tags)
    # The matrix puts 1.0 back at the stated white level. Otherwise a view that shows where the
    # sensor clips and a view that does not would come out at different scales.
    return replace(result, encoding="linear", to_rec709=frame.to_rec709 * level)


def _spread_clipping(pixels: Codes) -> None:
    """Mark as clipped the bright values that were interpolated from clipped photosites.

    They are too low by an unknown amount. A dark value beside them was interpolated along the
    edge, from other photosites, and stays.
    """
    square = np.ones((2 * _REACH + 1,) * 2, np.uint8)
    near = cv2.dilate(np.equal(pixels, TOP).view(np.uint8), square)
    for rows in spans(len(pixels), STRIP_ROWS):
        strip = pixels[rows]
        np.putmask(strip, near[rows].view(bool) & (strip > TOP // 2), TOP)
