"""Pixels that the anchor of a blend does not measure: lower bounds, guesses and glows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import inlined, kernel

# Weights against that of the darkest frame's brightest sound code.
BOUND_WEIGHT = 1e-5  # A lower bound counts only if nothing else does.
GUESS_WEIGHT = 3e-3  # A guess also outweighs a frame that is hardly trusted.
MEASURED = 100  # A pixel with this many times the weight of a bound or a guess has no use for it.

# Against the anchor's: that of its sound channels where another clips, if its hues do not twist.
SOUND_CHANNEL_WEIGHT = 0.15
FAR_FROM_CLIPPING = np.float32(0.6)  # As a share of the ceiling.
LEAST_IF_CLIPPED = np.float32(0.9)  # Likewise. Noise can carry a dimmer pixel over the ceiling.

RUN = 256  # pixels that are blended, or passed over, together
SURE = np.float32(1e18)  # stands for the ceiling of a pixel that the anchor measures

Colour = tuple[np.float32, np.float32, np.float32]


@dataclass(frozen=True, eq=False)
class ClippedPixels:
    """The pixels of an area where the anchor is nearly clipped, or not wholly trusted.

    The area's pixels, in one row, are cut into runs. Only runs that hold such a pixel have bounds.
    """

    slots: Indices  # for each run: its place in `bounds`, or -1
    bounds: Floats  # slots x 4 x RUN: R, G, B of the darkest frame that clips, and its ceiling
    seen: "_Anchor"
    anchor: FrameTables

    @classmethod
    def of(cls, codes: Codes, anchor: FrameTables, trust: Floats | None, top: Codes) -> Self:
        """`top` is the `highest_code` of each of the anchor's `codes`, in one row."""
        runs = np.zeros((-(-len(top) // RUN), RUN), bool)
        unsure = np.greater(top, anchor.last_sound_code, out=runs.ravel()[: len(top)])
        if trust is not None:
            unsure |= trust.ravel() < 1
        chosen = runs.any(axis=1)
        bounds = np.zeros((np.count_nonzero(chosen), 4, RUN), np.float32)
        np.copyto(bounds[:, 3], SURE, where=~runs[chosen])
        shares = np.ones(RUN, np.float32) if trust is None else trust.ravel()
        seen = _Anchor(codes.ravel(), top, shares, anchor.radiance.ravel(), anchor.clipping)
        return cls(np.where(chosen, chosen.cumsum() - 1, -1), bounds, seen, anchor)

    def lack_measurements(self, sums: Floats, darkest: FrameTables) -> bool:
        least = MEASURED * GUESS_WEIGHT * darkest.top_weight
        return bool(len(self.bounds) and sums[3].min() <= least)

    def settle(
        self, result: Floats, sums: Floats, darkest: FrameTables, guess: Floats | None
    ) -> None:
        """Work these pixels of `result` out again, with more terms beside the blend's `sums`.

        Those have little weight: the lower bound, the `guess` and the anchor's sound channels.
        """
        anchor, top = self.anchor, darkest.ceilings.max()
        sound_weight = SOUND_CHANNEL_WEIGHT * anchor.top_weight * (1 - anchor.twist) ** 2
        camera = _Camera(
            white=tuple(anchor.white),
            anchor_ceilings=tuple(anchor.ceilings),
            ceiling_shares=tuple(darkest.ceilings / top),
            top=top,
            bound_weight=np.float32(BOUND_WEIGHT * darkest.top_weight),
            guess_weight=np.float32(GUESS_WEIGHT * darkest.top_weight),
            sound_weight=np.float32(sound_weight),
            certainty=np.float32(0 if guess is None else 1 - anchor.twist),
        )
        guesses = np.empty(0, np.float32) if guess is None else guess.ravel()
        scratch = np.empty((12, RUN), np.float32)
        _settle(sums, self.slots, self.bounds, self.seen, guesses, camera, scratch, result.ravel())


class _Anchor(NamedTuple):
    """The anchor's pixels in one row, and its `FrameTables`."""

    codes: Codes
    top: Codes
    trust: Floats  # for every pixel, or for one run that repeats
    radiance: Floats
    clipping: Floats


class _Camera(NamedTuple):
    white: Colour
    anchor_ceilings: Colour
    ceiling_shares: Colour  # each channel's ceiling, as a share of the highest
    top: np.float32  # the darkest frame's highest ceiling
    bound_weight: np.float32
    guess_weight: np.float32
    sound_weight: np.float32
    certainty: np.float32  # that a clipped pixel is as bright as the curve says, from 0 to 1


@kernel
def _settle(
    sums: Floats,
    slots: Indices,
    bounds: Floats,
    anchor: _Anchor,
    guesses: Floats,
    camera: _Camera,
    scratch: Floats,
    result: Floats,
) -> None:
    seen, more, work = scratch[:4], scratch[4:8], scratch[8:]
    for number, slot in enumerate(slots):
        if slot >= 0:
            start = number * RUN
            count = min(RUN, sums.shape[1] - start)
            for c in range(4):
                own = sums[c][start:]
                for i in range(count):
                    more[c, i] = own[i]
            _look_up(anchor, start, count, seen)
            _add_estimates(more, count, bounds[slot], seen[3], guesses[3 * start :], camera, work)
            _mix(more, bounds[slot, 3], seen, camera, result[3 * start :][: 3 * count])


@inlined
def _look_up(anchor: _Anchor, start: int, count: int, seen: Floats) -> None:
    """Fill `seen` with the anchor's R, G, B, and how far it is trusted and clipped."""
    codes, top, radiance = anchor.codes[3 * start :], anchor.top[start:], anchor.radiance
    shares = anchor.trust[start % len(anchor.trust) :]
    for i in range(count):
        r, g, b = codes[3 * i], codes[3 * i + 1], codes[3 * i + 2]
        own = radiance[3 * r], radiance[3 * g + 1], radiance[3 * b + 2]
        seen[0, i], seen[1, i], seen[2, i] = own
        seen[3, i] = anchor.clipping[top[i]] * shares[i]


@inlined
def _add_estimates(
    sums: Floats,
    count: int,
    bounds: Floats,
    clipping: Floats,
    guesses: Floats,
    camera: _Camera,
    work: Floats,
) -> None:
    """Where next to nothing was measured, add the lower bound or the guess to a run's `sums`.

    `work` is scratch for the hue of each pixel, and the weight of its estimate.
    """
    hues, weights, zero, found = work[:3], work[3], np.float32(0), False
    hidden_below = camera.top if len(guesses) else zero
    for i in range(count):
        ceiling, weight = bounds[3, i], clipping[i] * camera.guess_weight
        weight = camera.bound_weight + (weight if ceiling < hidden_below else zero)
        wanted = (sums[3, i] <= np.float32(MEASURED) * weight) & (ceiling > zero) & (ceiling < SURE)
        weights[i] = weight if wanted else zero
        found |= wanted
    if not found:
        return
    for c in range(3):
        for i in range(count):
            hues[c, i] = guesses[3 * i + c] if len(guesses) else camera.white[c]
    for i in range(count):
        bound, ceiling = (bounds[0, i], bounds[1, i], bounds[2, i]), bounds[3, i]
        own, weight = (hues[0, i], hues[1, i], hues[2, i]), weights[i]
        glow, guess = _glow(bound, ceiling, own, camera), _guess(bound, ceiling, own, camera)
        colour = guess if ceiling < hidden_below else glow
        r, g, b = colour if weight > zero else (zero, zero, zero)
        sums[0, i] += weight * r
        sums[1, i] += weight * g
        sums[2, i] += weight * b
        sums[3, i] += weight


@inlined
def _mix(sums: Floats, ceilings: Floats, seen: Floats, camera: _Camera, result: Floats) -> None:
    """Fill `result` with the mean of a run's `sums` and the anchor's sound channels."""
    tops, zero = camera.anchor_ceilings, np.float32(0)
    for i in range(len(result) // 3):
        sound = seen[3, i] * (camera.sound_weight if ceilings[i] < camera.top else zero)
        r = _with_sound(sums[0, i], sums[3, i], seen[0, i], tops[0], sound)
        g = _with_sound(sums[1, i], sums[3, i], seen[1, i], tops[1], sound)
        b = _with_sound(sums[2, i], sums[3, i], seen[2, i], tops[2], sound)
        too_dim = max(r / tops[0], g / tops[1], b / tops[2]) < LEAST_IF_CLIPPED
        pull = seen[3, i] * (camera.certainty if too_dim else zero)
        result[3 * i] = _pulled(r, seen[0, i], tops[0], pull)
        result[3 * i + 1] = _pulled(g, seen[1, i], tops[1], pull)
        result[3 * i + 2] = _pulled(b, seen[2, i], tops[2], pull)


@inlined
def _pulled(mean: np.float32, seen: np.float32, ceiling: np.float32, by: np.float32) -> np.float32:
    """Move a channel that clips in the anchor towards the least that it can be."""
    return mean + (by if seen >= ceiling else np.float32(0)) * (LEAST_IF_CLIPPED * ceiling - mean)


@inlined
def _with_sound(
    total: np.float32,
    measured: np.float32,
    seen: np.float32,
    ceiling: np.float32,
    sound: np.float32,
) -> np.float32:
    """Return one channel's mean, with the anchor's value as far as that is from clipping."""
    full = seen / ceiling
    least_share = np.float32(0.05) if full < LEAST_IF_CLIPPED else np.float32(0)
    weight = sound * max(np.float32(1) - full / FAR_FROM_CLIPPING, least_share)
    return (total + weight * seen) / max(measured + weight, np.float32(1e-36))


@inlined
def _guess(bound: Colour, ceiling: np.float32, guess: Colour, camera: _Camera) -> Colour:
    """Raise the clipped channels of a hidden highlight to the guess, or at least to neutral."""
    white, shares = camera.white, camera.ceiling_shares
    level = max(bound[0] / white[0], bound[1] / white[1], bound[2] / white[2])
    return (
        _raised(bound[0], ceiling * shares[0], max(guess[0], level * white[0])),
        _raised(bound[1], ceiling * shares[1], max(guess[1], level * white[1])),
        _raised(bound[2], ceiling * shares[2], max(guess[2], level * white[2])),
    )


@inlined
def _raised(value: np.float32, ceiling: np.float32, to: np.float32) -> np.float32:
    return value + _clipping(value / ceiling) * (to - value)


@inlined
def _glow(bound: Colour, ceiling: np.float32, own: Colour, camera: _Camera) -> Colour:
    """Return a clipped colour with the hue of `own`, turning white as its last channel fills.

    Its highest channel, after white balance, stays the lower bound that it is.
    """
    white, shares, tiny, one = camera.white, camera.ceiling_shares, np.float32(1e-20), np.float32(1)
    full = (
        bound[0] / (ceiling * shares[0]),
        bound[1] / (ceiling * shares[1]),
        bound[2] / (ceiling * shares[2]),
    )
    strength = min(
        _strength(bound[0], full[0], own[0]),
        _strength(bound[1], full[1], own[1]),
        _strength(bound[2], full[2], own[2]),
    )
    levels = bound[0] / white[0], bound[1] / white[1], bound[2] / white[2]
    limits = shares[0] / white[0], shares[1] / white[1], shares[2] / white[2]
    last, level, lowest, emptiest, fullest = (
        min(full),
        max(levels),
        min(levels),
        min(limits),
        max(limits),
    )
    r = max(bound[0], strength * own[0]) / white[0]
    g = max(bound[1], strength * own[1]) / white[1]
    b = max(bound[2], strength * own[2]) / white[2]
    scale = level / max(r, g, b, tiny)
    r, g, b = r * scale, g * scale, b * scale
    # White keeps the lowest channel as it was seen. A RAW frame's channels fill short of white.
    filled = _share(last - FAR_FROM_CLIPPING, one - FAR_FROM_CLIPPING)
    lowest += filled * level * (one - emptiest / fullest)
    pale = _share(lowest - min(r, g, b), max(level - min(r, g, b), tiny))
    return (
        (r + pale * (level - r)) * white[0],
        (g + pale * (level - g)) * white[1],
        (b + pale * (level - b)) * white[2],
    )


@inlined
def _strength(bound: np.float32, share_of_ceiling: np.float32, own: np.float32) -> np.float32:
    """A channel says how strong the light is, until it clips."""
    clipping = _clipping(share_of_ceiling)
    return (
        (np.float32(1) + np.float32(30) * clipping * clipping) * bound / max(own, np.float32(1e-20))
    )


@inlined
def _clipping(share_of_ceiling: np.float32) -> np.float32:
    """Return 0 for a sound channel, rising to 1 for a clipped one."""
    return _share(share_of_ceiling - LEAST_IF_CLIPPED, np.float32(0.12))


@inlined
def _share(part: np.float32, whole: np.float32) -> np.float32:
    return min(max(part / whole, np.float32(0)), np.float32(1))
