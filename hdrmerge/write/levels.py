"""How bright a picture is: in stops, and in cd/m2."""

import math

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.colour import luminance_weights
from hdrmerge.errors import UsageError
from hdrmerge.radiance import Radiance
from hdrmerge.tags import Tags
from hdrmerge.write.options import OutputOptions
from hdrmerge.write.spaces import into_gamut

_SAMPLES = 250_000  # pixels enough for any statistic of a picture's brightness
_RANGE_PERCENTILES = (0.1, 99.99)  # The darkest pixels are noise; the brightest are small lamps.

# hdrgen's estimate: a camera clips at this x f-number squared / (seconds x ISO), in cd/m2.
_CLIPPING_LUMINANCE = 87.0


def sample(pixels: Floats) -> Floats:
    """Return evenly spaced pixels, in gamut, as a small picture."""
    height, width = pixels.shape[:2]
    step = min(math.ceil(math.sqrt(height * width / _SAMPLES)), height, width)
    return into_gamut(np.array(pixels[step // 2 :: step, step // 2 :: step], np.float32, order="C"))


def range_in_stops(radiance: Radiance) -> float:
    """Return the span of luminance, leaving out black pixels and the very ends."""
    luminance = sample(radiance.pixels) @ luminance_weights()
    lit = luminance[luminance > 0]
    if not lit.size:
        return 0.0
    darkest, brightest = np.log2(np.percentile(lit, _RANGE_PERCENTILES))
    return float(brightest - darkest)


def estimated_luminance(tags: Tags) -> float | None:
    """Return the cd/m2 at which an exposure clips, if its tags say enough."""
    if tags.exposure is None or tags.iso is None or tags.f_number is None:
        return None
    return _CLIPPING_LUMINANCE / tags.exposure


def white_luminance(radiance: Radiance, options: OutputOptions) -> float | None:
    """Return the cd/m2 that a pixel of 1.0 stands for, or None if the scale is relative."""
    tags, factor = radiance.tags, options.luminance_factor
    if tags.white_luminance is not None:
        return tags.white_luminance * (factor or 1)
    if not options.photometric:
        return None
    needed = {"exposure time": tags.seconds, "ISO": tags.iso, "aperture": tags.f_number}
    missing = [name for name, value in needed.items() if value is None]
    if missing and factor is None:
        raise UsageError(
            f"{radiance.reference or 'The picture'} has no sound {' or '.join(missing)} tag, so "
            "--absolute cannot estimate cd/m2. Give --luminance-factor from a meter reading."
        )
    return (factor or 1) * (_CLIPPING_LUMINANCE / tags.exposure if tags.exposure else 1)
