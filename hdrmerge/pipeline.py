"""From frames to radiance: the steps of a merge, in order."""

from collections.abc import Iterable

from hdrmerge import calibration
from hdrmerge.bracket import Bracket
from hdrmerge.merging import align
from hdrmerge.merging.methods import render, stack_frames
from hdrmerge.options import Options
from hdrmerge.radiance import FrameUsed, Radiance
from hdrmerge.read import Source, read_frames


def merge(source: Source, options: Options = Options()) -> Radiance:
    """Merge one bracket: a folder, a list of files or a list of arrays."""
    bracket = _aligned_bracket(source, options)
    bracket, response = calibration.calibrate_bracket(bracket, options.response)
    stack = stack_frames(bracket, response, options.method)
    if options.method == "ahdrnet":
        from hdrmerge.network import inference, runner

        pixels = inference.render(stack, runner.runner_for(options.weights, options.device))
    else:
        pixels = render(stack)
    reference = bracket.reference
    return Radiance(
        pixels,
        bracket.frames[(len(bracket.frames) - 1) // 2].tags,
        options.method,
        reference.name,
        tuple(FrameUsed(frame.name, frame.stops - reference.stops) for frame in bracket.frames),
        bracket.equirectangular,
        None,
        bracket.warnings,
    )


def calibrate(sources: Iterable[Source], options: Options = Options()) -> "calibration.Fit":
    """Fit one camera's response to one or more brackets."""
    return calibration.fit_camera(_aligned_bracket(source, options) for source in sources)


def _aligned_bracket(source: Source, options: Options) -> Bracket:
    bracket = calibration.arrange(read_frames(source), options)
    return align(bracket) if options.align else bracket
