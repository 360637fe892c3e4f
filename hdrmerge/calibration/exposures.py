"""Choosing each frame's exposure: the first claim that the pixels support, else an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.bracket import ExposureSource, Frame
from hdrmerge.calibration.claims import (
    WIDEST_SPAN,
    Claim,
    exif_claims,
    sidecar_claims,
    users_claims,
)
from hdrmerge.calibration.likeness import brightness_step
from hdrmerge.calibration.response import TYPICAL, Response
from hdrmerge.errors import BracketError
from hdrmerge.options import Options
from hdrmerge.shots import Shots, Sidecar

_ONE_EXPOSURE = 0.15  # stops; cameras bracket by a third of a stop or more
# What a stop looks like through the assumed curve: least in linear files, most in plain sRGB.
_CONTRAST_RANGE = (0.4, 1.8)
_SLACK_STOPS, _SLACK_SHARE = 0.35, 0.4  # by how much a step may look wrong: stops, plus its share
_UNSEEN_STEP = 2.0  # the guess between frames that share no well-exposed part: a common setting


@dataclass(frozen=True, eq=False)
class Staircase:
    """How bright the frames look."""

    order: Sequence[int]  # from dark to bright
    steps: Floats  # stops between neighbours in that order; NaN where they cannot be compared

    def estimate(self) -> Floats:
        """Return stops for the frames in `order`."""
        seen = self.steps[np.isfinite(self.steps)]
        guess = np.median(seen) if len(seen) else _UNSEEN_STEP
        return np.concatenate([[0], np.cumsum(np.nan_to_num(self.steps, nan=guess))])


def measure_staircase(
    frames: Sequence[Frame], thumbnails: Sequence[Floats], response: Response | None
) -> Staircase:
    order = sorted(range(len(frames)), key=lambda i: (thumbnails[i].mean(), frames[i].name))
    steps = [
        brightness_step(thumbnails[darker], thumbnails[brighter], response or TYPICAL)
        for darker, brighter in pairwise(order)
    ]
    return Staircase(order, np.maximum(np.array(steps, float), 0))


def expose(shots: Shots, options: Options, stairs: Staircase) -> tuple[list[Frame], list[str]]:
    """Return the frames, in the staircase's order, with stops from any origin; and warnings."""
    frames = [shots.frames[index] for index in stairs.order]
    if given := users_claims(shots.frames, options):
        return _as_the_user_says(frames, given, stairs)
    _refuse_one_exposure(frames, stairs)
    tags = exif_claims(shots.frames)
    verdicts = [_judge(claims, stairs) for claims in (tags, sidecar_claims(shots)) if claims]
    best = max(verdicts, key=lambda verdict: verdict.supported.sum(), default=None)
    if best is None or best.supported.sum() <= max(1, len(frames) / 2):
        warnings = _sidecar_warnings(shots.sidecar) + [_all_estimated(frames, bool(tags))]
        return _with_stops(frames, stairs.estimate(), ["estimate"] * len(frames)), warnings
    warnings = [_one_estimated(frames[i], best.source) for i in np.flatnonzero(~best.supported)]
    if tags and best.source != "exif" and np.isfinite(tags[0].stops).all():
        warnings.append("The pixels contradict the exposure tags, so exposure.txt is used.")
    sources: list[ExposureSource] = [best.source if ok else "estimate" for ok in best.supported]
    return _with_stops(frames, best.mended(stairs), sources), warnings


@dataclass(frozen=True, eq=False)
class _Verdict:
    """A claim held against the pixels, for the frames from dark to bright."""

    source: ExposureSource
    stops: Floats
    supported: Mask
    contrast: float  # the stops that one claimed stop looks like
    misfit: float

    def mended(self, stairs: Staircase) -> Floats:
        """Keep the supported stops, and place the other frames among them by their looks."""
        looks = stairs.estimate() / self.contrast
        offsets = (self.stops - looks)[self.supported]
        placed = looks + np.interp(looks, looks[self.supported], offsets)
        return np.where(self.supported, self.stops, placed)


def _judge(readings: Sequence[Claim], stairs: Staircase) -> _Verdict:
    """Return the verdict on the reading that the pixels support best."""
    verdicts = [_verdict(claim, stairs) for claim in readings]
    return min(verdicts, key=lambda verdict: (-verdict.supported.sum(), verdict.misfit))


def _verdict(claim: Claim, stairs: Staircase) -> _Verdict:
    stops = claim.stops[list(stairs.order)]
    claimed = np.diff(stops)
    telling = (claimed > _ONE_EXPOSURE) & np.isfinite(stairs.steps)
    ratios = stairs.steps[telling] / claimed[telling]
    contrast = float(np.clip(np.median(ratios), *_CONTRAST_RANGE)) if telling.any() else 1.0
    supported = _longest_agreeing_run(stops, stairs, contrast)
    if not supported.any() or not _ONE_EXPOSURE < np.ptp(stops[supported]) <= WIDEST_SPAN:
        supported[:] = False
    misfit = float(np.nansum(abs(stairs.steps - claimed)))
    return _Verdict(claim.source, stops, supported, contrast, misfit)


def _longest_agreeing_run(stops: Floats, stairs: Staircase, contrast: float) -> Mask:
    """Find the most frames of which each is as much brighter than the last as it claims."""

    def agree(darker: int, brighter: int) -> bool:
        claimed = stops[brighter] - stops[darker]
        seen = stairs.steps[darker:brighter] / contrast
        excess = claimed - np.nansum(seen)
        slack = _SLACK_STOPS + _SLACK_SHARE * min(abs(claimed), np.nansum(seen))
        if np.isnan(seen).any():  # Black or white frames can be in any order, and any way apart.
            return brighter == darker + 1 or excess > -slack
        return abs(excess) < slack

    runs: list[list[int]] = []
    for index in map(int, np.flatnonzero(np.isfinite(stops))):
        earlier = [run for run in runs if agree(run[-1], index)]
        runs.append([*max(earlier, key=len, default=[]), index])
    return np.isin(np.arange(len(stops)), max(runs, key=len))


def _as_the_user_says(
    frames: Sequence[Frame], readings: Sequence[Claim], stairs: Staircase
) -> tuple[list[Frame], list[str]]:
    verdict = _judge(readings, stairs)
    doubt = (
        "The frames' brightness does not follow the exposures given. They are used all the same; "
        "check that they are in the order of the frames."
    )
    exposed = _with_stops(frames, verdict.stops, ["option"] * len(frames))
    return exposed, [] if verdict.supported.all() else [doubt]


def _with_stops(
    frames: Sequence[Frame], stops: Floats, sources: Sequence[ExposureSource]
) -> list[Frame]:
    # Rounded, so that settings that give one exposure compare as equal.
    return [
        replace(frame, stops=round(float(value), 9), source=source)
        for frame, value, source in zip(frames, stops, sources, strict=True)
    ]


def _refuse_one_exposure(frames: Sequence[Frame], stairs: Staircase) -> None:
    first, last = frames[0], frames[-1]
    blank = np.isnan(stairs.steps).all() and abs(last.proxy.mean() - first.proxy.mean()) < 1
    if blank or stairs.steps.sum() < _ONE_EXPOSURE:
        raise BracketError(
            f"{first.name} to {last.name}: not a bracket, since all {len(frames)} frames are "
            "equally bright. Give frames of one scene at different exposures."
        )


def _sidecar_warnings(sidecar: Sidecar | None) -> list[str]:
    if sidecar is None:
        return []
    reason = sidecar.fault or "the pixels support its values neither as stops nor as seconds"
    return [f"{sidecar.path} is not used: {reason}."]


def _all_estimated(frames: Sequence[Frame], tagged: bool) -> str:
    complete = all(frame.tags.seconds for frame in frames)
    reason = "The pixels contradict the" if tagged and complete else "The frames lack"
    return (
        f"{reason} exposure tags, so the exposures are an estimate from the pixels. "
        "If you know them, give --times or --stops."
    )


def _one_estimated(frame: Frame, source: ExposureSource) -> str:
    if source != "exif":
        reason = f"its pixels contradict its line in {source}"
    elif frame.tags.seconds:
        reason = "its pixels contradict its exposure tags"
    else:
        reason = "it has no exposure time"
    return f"{Path(frame.name).name}: {reason}, so its exposure is an estimate from the pixels."
