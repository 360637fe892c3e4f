"""Two exposures made comparable: on one scale, in their common range, in units of their noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices, Mask
from hdrmerge.imaging.channels import highest
from hdrmerge.imaging.statistics import percentiles
from hdrmerge.merging.areas import shave
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import kernel

LEVELS = 4096  # Entries in a table over the square root of radiance.
SAMPLES = 12_000  # Pixels on which the disagreement is measured,
MOST_BANDS, FEWEST_IN_BAND = 24, 150  # in bands of equal count from dark to bright.
MOTION = 4, 0.3  # A difference above 4 modelled deviations plus 30 % is motion, not noise.
LEAST_SPREAD = 0.15  # However clean the frames, this share of the modelled noise is allowed,
LEAST_TOLERANCE = 0.01  # and this share of the radiance.
PLAINEST, PATCH = 10, 15  # So many per cent of a frame's patches of this side have only its noise.
LEAST_GRAIN = 0.5  # Frames seldom differ by less, as a share of the modelled noise,
GRAIN_BY_LIGHT = (0.005, 0.1), (2, 1)  # and near black they differ by more than their grain.
MISALIGNMENT = 0.15  # Pixels by which an edge may be off without counting as motion.
# Cameras disagree with themselves about saturation. `Pair.leeway` rises from the first pair to the
# second between these shares of the ceiling; each pair is for no twist, and for a full one.
LEEWAY = (0, 0.25), (0.05, 0.8)
TWISTING = 0.25, 0.9
NO_DATA = np.float32(-1e5)  # Marks where the frame has nothing; any match with it fails.


@dataclass(frozen=True, eq=False)
class Guide:
    """What is known of the scene so far, in the reference's geometry."""

    radiance: Floats
    ceiling: Floats  # Above this, a pixel's radiance is only a lower bound.
    tables: FrameTables  # That of the last frame which went into it.

    @cached_property
    def level(self) -> Floats:
        """Each pixel's highest channel."""
        return highest(self.radiance)


class Pair(NamedTuple):
    """A guide and a frame, on a scale where noise alone makes them differ by about 1.

    Both are cut off at the lower of their ceilings before they are compared. That is equation 19,
    for darker and brighter frames alike: where one is clipped, the other need only be as bright.
    """

    guide: Floats  # i^q as RGB x height x width, already cut off
    frame: Floats  # i^p, likewise in planes
    cap: Floats  # where to cut off the frame, at each pixel of the guide
    slack: Floats  # a factor on the squared error, below 1 on edges
    leeway: Floats  # the share of its distance from the highest channel that a channel may be off
    saturated: Mask  # s: no channel of the guide lies in the common range
    scale: Floats  # two rows: radiance, and its value on this scale
    colourless: np.float32  # From here on the frame clips, and its colour says nothing.


def compare(guide: Guide, codes: Codes, covered: Mask, tables: FrameTables, grain: float) -> Pair:
    """Pair the guide with a frame's aligned proxy, which has data where `covered`.

    What they differ by counts as noise, up to about `grain` times the modelled noise.
    """
    levels = np.linspace(0, 1, LEVELS) ** 2 * tables.ceiling
    model = np.hypot(*(each.at(each.noise, levels) for each in (tables, guide.tables)))
    bias, spread = _disagreement(*_still_samples(guide, codes, covered, tables, model))
    spread = np.minimum(spread, grain * np.interp(levels / tables.ceiling, *GRAIN_BY_LIGHT))
    least = LEAST_TOLERANCE * levels + max(tables.black_error, guide.tables.black_error)
    noise = np.hypot(spread * model, least)
    scale = np.cumsum(np.gradient(levels) / noise)
    guide_table = np.interp(levels + bias * model, levels, scale).astype(np.float32)
    frame_table = np.interp(tables.radiance.T, levels, scale).astype(np.float32, order="C")
    planes = np.empty((9, *covered.shape), np.float32)
    pair = Pair(
        guide=planes[:3],
        frame=planes[3:6],
        cap=planes[6],
        slack=planes[7],
        leeway=planes[8],
        saturated=np.empty_like(covered),
        scale=np.stack([levels, scale]),
        colourless=np.float32(0.99 * scale[-1]),
    )
    step = np.float32((LEVELS - 1) ** 2 / tables.ceiling)
    rows = guide.radiance.reshape(len(codes), -1)
    _scale_guide(rows, guide.ceiling, guide_table, step, pair, np.empty(rows.shape[1], np.uint32))
    _scale_frame(codes.ravel(), covered.ravel(), frame_table, pair.frame.reshape(3, -1))
    _slack(pair.guide, pair.slack)
    _leeway(guide, tables, pair.leeway)
    return pair


def grain_of(codes: Codes, tables: FrameTables) -> float:
    """Return a proxy's own noise, in modelled deviations, from its plainest well-exposed parts."""
    green: Codes = cv2.extractChannel(codes, 1)
    light, noise = tables.radiance[:, 1].take(green), tables.noise.take(green)
    power = cv2.blur(((light - cv2.blur(light, (5, 5))) / noise) ** 2, (PATCH, PATCH))
    exposed = shave((light > tables.noise_floor) & (light < tables.ceiling), PATCH // 2)
    samples = power[::8, ::8][exposed[::8, ::8]]
    return max(percentiles(samples, PLAINEST)[0] ** 0.5, LEAST_GRAIN) if len(samples) else np.inf


def _leeway(guide: Guide, tables: FrameTables, out: Floats) -> None:
    least, most = (float(np.interp(tables.twist, (0, 1), each)) for each in LEEWAY)
    fullness = guide.level / np.minimum(guide.ceiling, tables.ceiling)
    slope = (most - least) / (TWISTING[1] - TWISTING[0])
    np.clip(fullness * slope + (least - TWISTING[0] * slope), least, most, out=out)


def _still_samples(
    guide: Guide, codes: Codes, covered: Mask, tables: FrameTables, model: Floats
) -> tuple[Codes, Floats, Mask]:
    """Return RGB x samples: the guide's level, the frame's deviation, and whether it is usable."""
    stride = max(1, int(np.sqrt(covered.size / SAMPLES)))
    grid = np.s_[::stride, ::stride]
    known, seen = (
        np.ascontiguousarray(picture[grid].transpose(2, 0, 1)).reshape(3, -1)
        for picture in (guide.radiance, codes)
    )
    seen = np.stack([tables.radiance[:, c].take(seen[c]) for c in range(3)])
    ceiling = np.minimum(guide.ceiling[grid], tables.ceiling).ravel()
    known, seen = np.minimum(known, ceiling), np.minimum(seen, ceiling)
    level = (np.sqrt(known / tables.ceiling) * (LEVELS - 1)).astype(np.uint16)
    difference, deviation = seen - known, model.astype(np.float32).take(level)
    close = (np.abs(difference) < MOTION[0] * deviation + MOTION[1] * known).all(axis=0)
    usable = close & covered[grid].ravel() & (known < ceiling) & (seen < tables.ceiling)
    return level, difference / deviation, usable


def _disagreement(level: Codes, deviation: Floats, usable: Mask) -> tuple[Floats, Floats]:
    """Return, in modelled deviations, the bias for RGB x levels, and the spread.

    Bias comes from flare, or a tone curve that changes between frames. Measuring both lets one
    set of thresholds serve clean and noisy cameras alike.
    """
    bias, spread = np.zeros((3, LEVELS)), np.ones((3, LEVELS))
    for c in range(3):
        at, values = level[c][usable[c]], deviation[c][usable[c]]
        if count := min(len(at) // FEWEST_IN_BAND, MOST_BANDS):
            bands = np.argsort(at, kind="stable")[: len(at) // count * count].reshape(count, -1)
            size, at, values = bands.shape[1], at.take(bands), np.sort(values.take(bands))
            centres, middles = at.mean(axis=1), values[:, size // 2]
            # Three tenths of a Gaussian lie within 0.385 deviations; motion seldom reaches so low.
            spreads = np.sort(np.abs(values - middles[:, None]))[:, 3 * size // 10] / 0.385
            bias[c] = np.interp(np.arange(LEVELS), centres, middles)
            spread[c] = np.interp(np.arange(LEVELS), centres, spreads)
            # Above the samples, the spread may be a share of the radiance, which outgrows noise.
            spread[c] *= np.maximum(np.arange(LEVELS) / max(at[-1, size * 9 // 10], 1), 1)
    return bias, np.maximum(np.sqrt((spread**2).mean(axis=0)), LEAST_SPREAD)


@kernel
def _scale_guide(
    radiance: Floats, ceiling: Floats, table: Floats, step: np.float32, pair: Pair, levels: Indices
) -> None:
    """Take rows of RGB, RGB, ... `levels` is scratch: loops without look-ups vectorise."""
    guide, last = pair.guide, np.float32(LEVELS - 1)
    for y in range(len(radiance)):
        row, cap = radiance[y], pair.cap[y]
        for x in range(len(cap)):
            levels[x] = np.int32(min(np.sqrt(ceiling[y, x] * step), last))
        for x in range(len(cap)):
            cap[x] = table[1, levels[x]]
        for i in range(len(row)):
            levels[i] = np.int32(min(np.sqrt(row[i] * step) + np.float32(0.5), last))
        for x in range(len(cap)):
            for c in range(3):
                guide[c, y, x] = table[c, levels[3 * x + c]]
        for x in range(len(cap)):
            r, g, b, top = guide[0, y, x], guide[1, y, x], guide[2, y, x], cap[x]
            guide[0, y, x], guide[1, y, x], guide[2, y, x] = min(r, top), min(g, top), min(b, top)
            pair.saturated[y, x] = min(r, g, b) > top - np.float32(1)


@kernel
def _scale_frame(codes: Codes, covered: Mask, table: Floats, planes: Floats) -> None:
    for i in range(len(covered)):
        r, g, b = table[0, codes[3 * i]], table[1, codes[3 * i + 1]], table[2, codes[3 * i + 2]]
        if not covered[i]:
            r = g = b = NO_DATA
        planes[0, i], planes[1, i], planes[2, i] = r, g, b


@kernel
def _slack(guide: Floats, out: Floats) -> None:
    """Fill `out` with `Pair.slack`. The first and last columns take their neighbours'."""
    height, width = out.shape
    for y in range(height):
        up, down, row = max(y - 1, 0), min(y + 1, height - 1), out[y]
        row[:] = 1
        for x in range(width - 2):
            total = np.float32(0)
            for c in range(3):
                total += (guide[c, y, x + 2] - guide[c, y, x]) ** 2
                total += (guide[c, down, x + 1] - guide[c, up, x + 1]) ** 2
            row[x + 1] = np.float32(1) / (np.float32(1) + total * np.float32(MISALIGNMENT**2 / 12))
        if width > 2:
            row[0], row[-1] = row[1], row[-2]
