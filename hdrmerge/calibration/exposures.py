"""Choosing each frame's exposure: the first claim that the pixels support, else an estimate."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.bracket import ExposureSource, Frame
from hdrmerge.calibration.claims import Claim, exif_claims, sidecar_claims
from hdrmerge.calibration.staircase import ONE_EXPOSURE, Staircase
from hdrmerge.errors import BracketError
from hdrmerge.shots import Shots, Sidecar

_FLICKER = 0.45  # stops by which light, vignetting and apertures vary at one setting

Exposed = tuple[list[Frame], list[str]]  # frames in the staircase's order, and warnings


def given_exposures(
    frames: Sequence[Frame],
    given: Sequence[Claim],
    times: Sequence[float] | None,
    stairs: Staircase,
) -> Exposed:
    """Take the user's word, whatever the pixels say."""
    verdict = stairs.judge(given)
    seconds = _believable_times(frames, stairs) if times is None else list(map(float, times))
    exposed = [
        _exposed(frames[index], stops, "option", seconds[index])
        for index, stops in zip(stairs.order, verdict.stops, strict=True)
    ]
    doubt = (
        "The frames' brightness does not follow the exposures given. They are used all the same; "
        "check that they are in the order of the frames."
    )
    return exposed, [] if verdict.supported.all() else [doubt]


def found_exposures(shots: Shots, stairs: Staircase) -> Exposed:
    """Take the tags or exposure.txt, where most frames agree with them; estimate the rest."""
    frames = [shots.frames[index] for index in stairs.order]
    tags = exif_claims(shots.frames)
    _refuse_one_exposure(shots.frames, tags, stairs)
    verdicts = [stairs.judge(readings) for readings in (tags, sidecar_claims(shots)) if readings]
    best = max(verdicts, key=lambda verdict: verdict.supported.sum(), default=None)
    tagged = all(frame.tags.seconds for frame in frames)
    if best is None or best.supported.sum() <= len(frames) / 2:
        return _estimated(frames, stairs.estimate, tagged, shots.sidecar)
    exposed = [
        _exposed(frame, stops, best.source if supported else "estimate")
        for frame, stops, supported in zip(frames, best.mended(), best.supported, strict=True)
    ]
    warnings = [
        _overruled(f, best.source) for f, ok in zip(frames, best.supported, strict=True) if not ok
    ]
    if tagged and best.source != "exif":
        warnings.append("The pixels contradict the exposure tags, so exposure.txt is used.")
    return exposed, warnings


def _refuse_one_exposure(frames: Sequence[Frame], tags: Sequence[Claim], stairs: Staircase) -> None:
    tagged_alike = tags and np.ptp(tags[0].stops) < ONE_EXPOSURE
    if stairs.span < (_FLICKER if tagged_alike else ONE_EXPOSURE):
        raise BracketError(
            f"{frames[0].name} to {frames[-1].name}: not a bracket, since the frames all have "
            "the same exposure. Give frames of one scene from dark to bright."
        )


def _believable_times(frames: Sequence[Frame], stairs: Staircase) -> Sequence[float | None]:
    tags = exif_claims(frames)
    sound = tags and stairs.judge(tags).supported.all()
    return [frame.tags.seconds if sound else None for frame in frames]


def _exposed(
    frame: Frame, stops: float, source: ExposureSource, seconds: float | None = None
) -> Frame:
    """Set the exposure. A time tag that was not believed is replaced, lest it reach an output."""
    tags = frame.tags if source == "exif" else replace(frame.tags, seconds=seconds)
    # Rounded, so that different settings for one exposure compare as equal.
    return replace(frame, stops=round(float(stops), 9), source=source, tags=tags)


def _estimated(
    frames: Sequence[Frame], stops: Floats, tagged: bool, sidecar: Sidecar | None
) -> Exposed:
    reason = "The pixels contradict the" if tagged else "The frames lack"
    warnings = [
        f"{reason} exposure tags, so the exposures are an estimate from the pixels. "
        "If you know them, give --times or --stops."
    ]
    if sidecar:
        fault = sidecar.fault or "the pixels support its values neither as stops nor as seconds"
        warnings.insert(0, f"{sidecar.path} is not used: {fault}.")
    exposed = [_exposed(f, value, "estimate") for f, value in zip(frames, stops, strict=True)]
    return exposed, warnings


def _overruled(frame: Frame, source: ExposureSource) -> str:
    if source != "exif":
        reason = f"its pixels contradict its line in {source}"
    elif frame.tags.seconds:
        reason = "its pixels contradict its exposure tags"
    else:
        reason = "it has no exposure time"
    return f"{Path(frame.name).name}: {reason}, so its exposure is an estimate from the pixels."
