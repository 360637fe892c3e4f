"""The looks: ways to show radiance on an ordinary screen."""

import numpy as np

from hdrmerge.arrays import Codes
from hdrmerge.radiance import Radiance
from hdrmerge.write.display import LEVELS, Tone, linear_to_srgb, render
from hdrmerge.write.options import OutputOptions


def tonemap(radiance: Radiance, options: OutputOptions, bits: int = 8) -> Codes:
    return render(
        radiance.pixels, choose_tone(radiance, options), np.uint8 if bits == 8 else np.uint16
    )


def choose_tone(radiance: Radiance, options: OutputOptions) -> Tone:
    gains = np.broadcast_to(-0.6 * np.logaddexp2(0, LEVELS + 1), (2, 2, len(LEVELS)))
    return Tone(1.5 * 2**options.brightness, lambda x: linear_to_srgb(1.25 * x / (x + 1)), 4, gains)
