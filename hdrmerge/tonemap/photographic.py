"""The natural, interior and global looks: meter, choose a curve, and restore the detail."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hdrmerge.imaging.arrays import Floats, Planes
from hdrmerge.imaging.radiance import Radiance
from hdrmerge.imaging.statistics import percentiles
from hdrmerge.output_options import OutputOptions
from hdrmerge.tonemap.cast import neutral_gains
from hdrmerge.tonemap.curve import Aim, Curve, camera_curve, tone_curve
from hdrmerge.tonemap.denoising import denoise
from hdrmerge.tonemap.display import LEVEL_STEP, Colour, Rendering, levels_of, render
from hdrmerge.tonemap.local_contrast import detail_table, small_picture
from hdrmerge.tonemap.metering import (
    MID_GREY,
    TYPICAL,
    Reading,
    meter,
    reach_of,
    subject_of,
)


@dataclass(frozen=True)
class _Style:
    aim: Aim
    detail: float  # tone for each stop of small differences; a camera's best is about 0.25
    whitens: bool = False  # whether the room's cast is removed


_STYLES = {
    "natural": _Style(Aim(shadows=0.2, view=0.82, most_lift=3.0, exposure=0.2), 0.235),
    "interior": _Style(Aim(shadows=0.3, view=0.75, most_lift=3.0, exposure=1.15), 0.23, True),
    "global": _Style(Aim(shadows=0.12, view=1.0, most_lift=1.5), 0.0),
}

_RICHNESS, _SATURATION = 0.12, 1.1  # Colours get about the strength that a camera gives them.
_WHITENING = 0.45
_VIEW = (2.0, 3.5)  # stops above the key, between which the room ends and the view begins
_DARKEST_WALLS = -0.5  # stops from the key
_NIGHT = 0.5  # With less daylight than this, white specks may be stars.
# In shadows, `detail` is at most a share of the tone, and a share of the tone that the brightest
# frame gave them: what that frame hardly recorded is mostly noise.
_SHADOW_DETAIL, _RECORDED_DETAIL = 0.8, 0.55
_DETAIL_CONTROL = 1.3  # what --contrast 1 multiplies it by
_TONES = (-0.035, 1.6)  # Beyond these, all is black or white, and nothing need be tabulated.
_VOID_PERCENTILE = 75  # So much of a fisheye's surround is made black.


def photograph(radiance: Radiance, options: OutputOptions) -> Planes:
    """Return the full-size, 16-bit sRGB picture in one of the three looks."""
    style, small = _STYLES[options.look], small_picture(radiance.pixels)
    raised = radiance.tags.scale_stops  # Looks count levels from where the middle frame clips.
    levels = levels_of(small) - raised
    reading, void = _read(radiance, levels, options)
    curve = tone_curve(reading, style.aim, void, options)
    detail = _wanted_detail(curve, radiance, options)
    tones, first_level = _tabulated(
        curve, detail, levels, radiance.equirectangular, options.lock_tone
    )
    colour = _colour(small, levels, reading, options)
    picture = render(radiance.pixels, Rendering(tones, first_level, colour, raised))
    amount = finishing_amount(options.denoise, options.look)
    denoise(picture, amount, stars=reading.daylight < _NIGHT)
    return picture


def finishing_amount(asked: float, look: str) -> float:
    """Return the amount for a control. In the other looks, equal light must get equal codes."""
    return asked if look in ("natural", "interior") else max(2 * asked - 1, -1)


def exposure_of(radiance: Radiance, options: OutputOptions) -> float:
    """Return the factor that makes the radiance as bright as the picture's middle tones."""
    raised = radiance.tags.scale_stops
    reading, _ = _read(radiance, levels_of(small_picture(radiance.pixels)) - raised, options)
    brighter = _STYLES[options.look].aim.exposure + options.brightness
    return 2 ** (MID_GREY - reading.grey - raised + brighter)


def _read(
    radiance: Radiance, levels: Floats, options: OutputOptions
) -> tuple[Reading, float | None]:
    """Return the meter's reading, and the level of the surround that it left out, if any."""
    subject = subject_of(levels, reach_of(radiance))
    if options.lock_tone or not subject.any():
        return TYPICAL, None
    void = None if subject.all() else percentiles(levels[~subject], _VOID_PERCENTILE)[0]
    return meter(radiance, levels[subject]), void


def _wanted_detail(curve: Curve, radiance: Radiance, options: OutputOptions) -> Floats:
    """Return, for each of the curve's levels, the tone for each stop of small differences."""
    wanted = np.minimum(_STYLES[options.look].detail, _SHADOW_DETAIL * curve.tones)
    if (reach := reach_of(radiance)) is not None:
        recorded = camera_curve(curve.levels - MID_GREY + reach)
        wanted = np.minimum(wanted, _RECORDED_DETAIL * recorded)
    return wanted * _DETAIL_CONTROL**options.contrast


def _colour(small: Floats, levels: Floats, reading: Reading, options: OutputOptions) -> Colour:
    colour = Colour(_RICHNESS, _SATURATION * (1 + options.saturation))
    if not _STYLES[options.look].whitens:
        return colour
    room, view = np.add(reading.key, _VIEW)
    walls = small[(reading.key + _DARKEST_WALLS < levels) & (levels < room)]
    balance = colour.balance if options.lock_tone else neutral_gains(walls[::8])
    return replace(colour, room=(room, view), balance=balance, whitening=_WHITENING)


def _tabulated(
    curve: Curve, detail: Floats, small: Floats, sphere: bool, fine: bool
) -> tuple[Floats, float]:
    """Return a `Rendering`'s tones and first level, given the levels of the small picture."""
    black, white = np.interp(_TONES, curve.tones, curve.levels)
    levels = black + LEVEL_STEP * np.arange(math.ceil((white - black) / LEVEL_STEP) + 2)
    tones = np.interp(levels, curve.levels, curve.tones)
    lost = np.maximum(np.interp(levels, curve.levels, detail) - np.gradient(tones, LEVEL_STEP), 0)
    if not lost.any():
        return np.tile(tones[:, None], (2, 1, 2)), black
    levels = levels.astype(np.float32)
    table = detail_table(small.clip(levels[0], levels[-1]), levels, lost, sphere, fine)
    # A dark thing among bright ones is darkened ever more slowly, and so keeps its own detail.
    room = np.maximum(tones, 0.01)[:, None].astype(np.float32)
    table /= np.sqrt(1 + np.square(np.minimum(table, 0) / room))
    table += tones[:, None].astype(np.float32)
    for index in range(1, len(levels)):  # At any one place, brighter light is never shown darker.
        np.maximum(table[:, index], table[:, index - 1], out=table[:, index])
    return table, black
