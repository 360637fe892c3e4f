"""From frames to radiance: the steps of a merge, in order."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from hdrmerge.calibration import Fit, calibrate_bracket, fit_camera
from hdrmerge.calibration.stated import stated_response
from hdrmerge.corrections import correct
from hdrmerge.exposure.arranging import arrange
from hdrmerge.exposure.scale import on_scale, scale_tags
from hdrmerge.grouping.brackets import refuse_several_brackets
from hdrmerge.grouping.survey import read_roll
from hdrmerge.imaging.bracket import Bracket
from hdrmerge.imaging.radiance import FrameUsed, Radiance
from hdrmerge.merging.align import align
from hdrmerge.options import DEFAULTS, Options
from hdrmerge.read import Source, read_frames

if TYPE_CHECKING:
    from hdrmerge.methods import Method


def merge(source: Source, options: Options = DEFAULTS) -> Radiance:
    """Merge one bracket into linear radiance.

    Args:
        source: A folder, a list of files, or a list of arrays of a camera's codes. Arrays are
            height x width x RGB or grey: uint8, uint16, or floats from 0 to 1.
        options: The method, and whatever is known of the exposures and the camera.

    Returns:
        The upright picture as height x width x RGB float32 in Rec.709, where 1.0 is the level at
        which the middle exposure clips: I of Jinno and Okuda's equation 3.

    Raises:
        BracketError: The frames are not one bracket, as in a folder that holds several.
    """
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112
        refuse_several_brackets(read_roll([Path(source)]), options)
    return merge_as_one(source, options)


def merge_as_one(source: Source, options: Options) -> Radiance:
    """`merge`, for frames that have been found to be one bracket already."""
    with ThreadPoolExecutor(1) as background:
        loading = background.submit(_load_method, options)
        bracket = _aligned_bracket(source, options)
        bracket, response = calibrate_bracket(bracket, options.response)
        method = loading.result()
    stack = method.stack(bracket, response)
    bracket, reference = stack.bracket, stack.bracket.reference
    radiance = Radiance(
        pixels=method.render(stack),
        tags=scale_tags(bracket.frames),
        method=options.method,
        reference=reference.name,
        frames=tuple(FrameUsed(f.name, f.stops - reference.stops) for f in bracket.frames),
        equirectangular=bracket.equirectangular,
        masks=stack.picture_of_fields() if options.masks else None,
        warnings=bracket.warnings + stack.warnings(),
    )
    return on_scale(correct(radiance, options, bracket), options.scale_ev)


def calibrate(sources: str | Path | Iterable[Source], options: Options = DEFAULTS) -> Fit:
    """Fit one camera's response, by Mitsunaga and Nayar's self-calibration.

    Args:
        sources: One folder, or a list of brackets, each of which is what `merge` takes.
        options: The exposures, where tags do not give them, and whether to align the frames.

    Returns:
        The curve from codes to linear light, and how well it fits, in stops.
    """
    brackets = [sources] if isinstance(sources, str | os.PathLike) else sources
    return fit_camera(_aligned_bracket(source, options) for source in brackets)


def _aligned_bracket(source: Source, options: Options) -> Bracket:
    frame_set = read_frames(source, options.all_at_once)
    bracket = arrange(frame_set, options, stated_response(options.response, frame_set.frames[0]))
    return align(bracket) if options.align else bracket


def _load_method(options: Options) -> "Method":
    """Start numba, and then any network. That is slow, so it runs beside decoding."""
    from hdrmerge import methods
    from hdrmerge.runtime.kernels import start_numba

    start_numba()
    return methods.choose(options)
