"""What a frame's codes say about radiance, and how far to believe them."""

from dataclasses import dataclass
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

    @classmethod
    def of(cls, frame: Frame, response: Response) -> Self:
        linear = response.table(frame.top_code)
        grey = linear.mean(axis=1)
        variance = SHOT_VARIANCE * grey + READ_NOISE**2 + (CODE_NOISE * np.gradient(grey)) ** 2
        noise = np.sqrt(variance) / 2.0**frame.stops
        fade = np.interp(np.linspace(0, 1, len(grey)), [FADE_START, FADE_END], [1, 0])
        weight = fade**2 * (3 - 2 * fade) / noise**2
        return cls(linear / frame.exposure, weight.astype(np.float32), noise.astype(np.float32))

    @property
    def fade_code(self) -> int:
        """The first code whose weight is faded."""
        return int(FADE_START * (len(self.weight) - 1))

    @property
    def ceiling(self) -> float:
        """The radiance above which this frame gives only a lower bound."""
        return float(self.radiance[int(0.96 * (len(self.weight) - 1))].min())
