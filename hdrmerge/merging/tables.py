"""What a frame's codes say about radiance, and how far to believe them: the one noise model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats
from hdrmerge.imaging.bracket import Bracket, Frame
from hdrmerge.imaging.clipping import CLIPPED
from hdrmerge.imaging.response import Response, resampled
from hdrmerge.merging.model_error import ModelError, measure_model_error
from hdrmerge.runtime.kernels import kernel

# A typical sensor at the bracket's lowest ISO speed, in units of the clipping level. Only the
# ratios of the terms shape the blend.
SHOT_VARIANCE = 2e-4  # At the clipping level: a well of 5,000 electrons.
READ_NOISE = 5e-4
CODE_NOISE = 0.8  # Rounding and compression, in codes.
BLACK_CODES = 2  # Any camera's blacks are crushed or tinted by this much,
MERE_NOISE = 4  # and below this many times that, it shows nothing.

# Shares of the white level's code, of a pixel's highest channel.
NEARLY_CLIPPED = 0.90  # JPEG rings around clipped areas, so a code from here on may be one.
EARLY_FADE = 0.75
MOST_ERROR = 0.04  # of the light. More would weigh a noisy frame like a clean one.
SHOULDER = 0.55  # The model's error grows from that of midtones here to that of highlights.
# A frame's weight fades out from `NEARLY_CLIPPED` on if highlights have the first of these errors,
# and from `EARLY_FADE` on if they have the second. An abrupt handover would show as a contour.
CLEAN_TO_TWISTED = 0.02, 0.035

# A darker frame's weight fades out between these shares of the reference's at the same radiance.
# Down there it would remove next to no noise, and its black level is the least reliable.
NEGLIGIBLE = 1 / 24, 1 / 12
LAST_RESORT = 1e-3  # the share of its weight that it keeps, for where it stands alone


@dataclass(frozen=True, eq=False)
class FrameTables:
    """Tables with a row for each code of one frame."""

    radiance: Floats  # codes x RGB: g^-1(i) / t of equation 3
    weight: Floats  # w(i) of equation 3, for a pixel whose `highest_code` is i
    noise: Floats  # the standard deviation of that code's radiance
    clipping: Floats  # 0 for a sound code, rising to 1 for a clipped one
    to_green: Floats  # R, G, B: factors on the codes, after which all clip where green does
    white: Floats  # R, G, B of a neutral colour: a RAW frame is not white balanced
    twist: float  # 0 for a camera that keeps to its curve, up to 1 if colours near clipping do not
    least_black_error: float  # the radiance by which any camera's blacks are crushed, or tinted
    black_error: float  # that, or what this bracket shows if it is more

    @classmethod
    def of(cls, frame: Frame, response: Response, error: ModelError, iso_gain: float) -> Self:
        """Tabulate a frame whose ISO speed is `iso_gain` times the lowest in its bracket."""
        linear, whites = response.table(frame.top_code), response.whites
        light, shares = linear[:, 1], np.linspace(0, 1 / whites[1], len(linear))
        noise = iso_gain * (SHOT_VARIANCE * light + READ_NOISE**2)
        steps = np.gradient(light)
        first = min(int(np.argmax(light > light[0])) + 1, len(light) - 1)
        steps[:first] = steps[first]  # The table is flat below the black level.
        noise += (CODE_NOISE * steps) ** 2
        relative = np.interp(shares, (SHOULDER, 1), (error.midtones, error.highlights))
        variance = noise + (relative.clip(max=MOST_ERROR) * light) ** 2 + error.black**2
        twist = float(np.interp(error.highlights, CLEAN_TO_TWISTED, (0, 1)))
        start = NEARLY_CLIPPED + twist * (EARLY_FADE - NEARLY_CLIPPED)
        fade, exposure = 1 - smooth_step(shares, start, CLIPPED), frame.exposure
        if frame.black_lift is not None:
            lowered = linear - resampled(frame.black_lift, frame.top_code)
            linear = np.maximum.accumulate(lowered.clip(min=0))
        tables = (
            linear / exposure,
            (fade * exposure[1]) ** 2 / variance,
            np.sqrt(noise) / exposure[1],
            smooth_step(shares, NEARLY_CLIPPED, CLIPPED),
            whites[1] / whites,
            np.linalg.solve(np.eye(3) if frame.to_rec709 is None else frame.to_rec709, [1] * 3),
        )
        radiance, weight, spread, clipping, to_green, white = (t.astype(np.float32) for t in tables)
        least = float(BLACK_CODES * steps[0] / exposure[1])
        blacks = least, max(least, float(error.black / exposure[1]))
        return cls(radiance, weight, spread, clipping, to_green, white, twist, *blacks)

    @cached_property
    def ceilings(self) -> Floats:
        """For each channel, the radiance above which this frame gives only a lower bound."""
        codes = np.flatnonzero(self.clipping < 0.7)[-1] / self.to_green
        return self.radiance[codes.astype(int), range(3)]

    @cached_property
    def ceiling(self) -> float:
        """The lowest of `ceilings`."""
        return float(self.ceilings.min())

    @property
    def noise_floor(self) -> float:
        """The radiance below which this frame shows nothing usable."""
        return max(MERE_NOISE * self.least_black_error, 1.5 * self.black_error)

    @cached_property
    def last_sound_code(self) -> int:
        """The highest code that does not clip at all."""
        return int(np.flatnonzero(self.clipping == 0)[-1])

    @cached_property
    def top_weight(self) -> float:
        """The weight that noise alone would give the brightest sound code."""
        return float(self.noise[self.last_sound_code] ** -2)

    @cached_property
    def faintest_code(self) -> int:
        """The lowest code that has a weight worth blending."""
        return int(np.argmax(self.weight > 2 * LAST_RESORT * self.noise**-2))

    @cached_property
    def last_weighted_code(self) -> int:
        """The highest code that has any weight."""
        return int(np.flatnonzero(self.weight)[-1])

    def highest_code(self, codes: Codes) -> Codes:
        """Return each pixel's channel that is nearest to clipping, as a code of green."""
        top = np.empty(codes.shape[:-1], codes.dtype)
        _fill_highest(codes.ravel(), self.to_green, np.float32(len(self.weight) - 1), top.ravel())
        return top

    def at(self, table: Floats, radiance: Floats) -> Floats:
        """Look up one of these tables by radiance instead of by code."""
        return np.interp(radiance, self.radiance[:, 1], table)


def tables_of(bracket: Bracket, response: Response) -> list[FrameTables]:
    """Return the tables of every frame."""
    error = measure_model_error(bracket, response)
    speeds = np.array([frame.tags.iso or 0 for frame in bracket.frames])
    gains = speeds / speeds.min() if speeds.all() else np.ones(len(speeds))
    tables = [
        FrameTables.of(frame, response, error, gain)
        for frame, gain in zip(bracket.frames, gains, strict=True)
    ]
    reference = tables[bracket.reference_index]
    for index, darker in enumerate(tables[: bracket.reference_index]):
        rival = reference.at(reference.weight, darker.radiance[:, 1])
        kept = np.interp(darker.weight / (rival + 1e-30), NEGLIGIBLE, [LAST_RESORT, 1])
        tables[index] = replace(darker, weight=darker.weight * kept.astype(np.float32))
    return tables


def smooth_step(values: Floats, low: float, high: float) -> Floats:
    """Return 0 up to `low` and 1 from `high`, with an S between."""
    ramp = np.clip((values - low) / (high - low), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


@kernel
def _fill_highest(codes: Codes, to_green: Floats, last: np.float32, top: Codes) -> None:
    for_red, _, for_blue = to_green
    for i in range(len(top)):
        red, blue = np.float32(codes[3 * i]) * for_red, np.float32(codes[3 * i + 2]) * for_blue
        top[i] = np.int32(min(max(red, np.float32(codes[3 * i + 1]), blue), last))
