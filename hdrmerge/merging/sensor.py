"""What a frame's codes say about radiance, and how far to believe them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import Frame
from hdrmerge.calibration.response import Response

# A typical sensor, in units of the clipping level. Only the ratios of the terms shape the blend.
SHOT_VARIANCE = 2e-4  # Of the clipping level itself: a well of 5,000 electrons.
READ_NOISE = 5e-4
CODE_NOISE = 0.8  # Rounding and compression, in codes.

# A pixel's weight fades out between these shares of the top code, judged by its highest channel:
# cameras bend colours as one channel nears clipping, and JPEG rings around clipped areas.
FADE_START, FADE_END = 0.90, 0.985


@dataclass(frozen=True, eq=False)
class Sensor:
    """Tables with a row for each code of one frame."""

    radiance: Floats  # codes x RGB: g^-1(i) / t of equation 3
    weight: Floats  # w(i) of equation 3, for a pixel whose highest channel is i
    noise: Floats  # the standard deviation of that code's radiance
    clipping: Floats  # 0 for a sound code, rising to 1 for a clipped one
    white: Floats  # R, G, B of a neutral colour: a RAW frame is not white balanced

    @classmethod
    def of(cls, frame: Frame, response: Response) -> Self:
        linear = response.table(frame.top_code)
        grey = linear.mean(axis=1)
        variance = SHOT_VARIANCE * grey + READ_NOISE**2 + (CODE_NOISE * np.gradient(grey)) ** 2
        noise = np.sqrt(variance) / 2.0**frame.stops
        ramp = np.interp(np.linspace(0, 1, len(grey)), [FADE_START, FADE_END], [0, 1])
        clipping = ramp**2 * (3 - 2 * ramp)
        white = np.linalg.solve(np.eye(3) if frame.to_rec709 is None else frame.to_rec709, [1] * 3)
        tables = linear / frame.exposure, (1 - clipping) / noise**2, noise, clipping, white
        return cls(*(table.astype(np.float32) for table in tables))

    @cached_property
    def ceiling(self) -> float:
        """The radiance above which this frame gives only a lower bound."""
        return float(self.radiance[self.clipping < 0.7][-1].min())

    @cached_property
    def least_weight(self) -> float:
        """The weight of the brightest sound code, whose shot noise is greatest."""
        return float(self.weight[self.clipping == 0][-1])
