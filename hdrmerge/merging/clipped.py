"""Pixels that the anchor of a blend does not measure: lower bounds, guesses and glows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import kernel

# Weights against that of the darkest frame's brightest sound code.
BOUND_WEIGHT = 1e-5  # A lower bound counts only if nothing else does.
GUESS_WEIGHT = 3e-3  # A guess also outweighs a frame that is hardly trusted.
MEASURED = 100  # A pixel with this many times a guess's weight has no use for one.

# Against the anchor's: that of its sound channels where another clips, if its hues do not twist.
SOUND_CHANNEL_WEIGHT = 0.15
FAR_FROM_CLIPPING = np.float32(0.6)  # As a share of the ceiling.
LEAST_IF_CLIPPED = np.float32(0.9)  # Likewise. Noise can carry a dimmer pixel over the ceiling.

Colour = tuple[np.float32, np.float32, np.float32]


@dataclass(frozen=True, eq=False)
class ClippedPixels:
    """The pixels of an area where the anchor is nearly clipped, or not wholly trusted."""

    places: Indices
    bounds: Floats  # for each: R, G, B of the darkest frame that clips there, and its ceiling
    codes: Codes  # the anchor's, in one row
    anchor: FrameTables
    clipping: Floats  # for each: how far the anchor is trusted and clipped

    @classmethod
    def of(cls, codes: Codes, anchor: FrameTables, trust: Floats | None, top: Codes) -> Self:
        """`top` is the `highest_code` of each of the anchor's `codes`, in one row."""
        unsure = top > anchor.last_sound_code
        places = np.flatnonzero(unsure if trust is None else unsure | (trust.ravel() < 1))
        clipping = anchor.clipping.take(top.take(places))
        if trust is not None:
            clipping *= trust.take(places)
        bounds = np.zeros((len(places), 4), np.float32)
        return cls(places.astype(np.uint32), bounds, codes.ravel(), anchor, clipping)

    def lack_measurements(self, sums: Floats, darkest: FrameTables) -> bool:
        least = MEASURED * GUESS_WEIGHT * darkest.top_weight
        return bool(sums[3].min() <= least and (sums[3].take(self.places) <= least).any())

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
        pixels, seen = (self.places, self.bounds, self.clipping), (self.codes, anchor.radiance)
        _settle(sums, pixels, seen, guesses, camera, result.ravel())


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
    pixels: tuple[Indices, Floats, Floats],
    anchor: tuple[Codes, Floats],
    guesses: Floats,
    camera: _Camera,
    result: Floats,
) -> None:
    (places, bounds, clippings), (codes, radiance) = pixels, anchor
    zero, one = np.float32(0), np.float32(1)
    has_say = camera.sound_weight > 0 or camera.certainty > 0
    for place in range(len(places)):
        i, ceiling, clipping = places[place], bounds[place, 3], clippings[place]
        measured, colour, faint = sums[3, i], (zero, zero, zero), zero
        unmeasured = ceiling > 0 and measured <= MEASURED * camera.guess_weight
        if not (unmeasured or (has_say and clipping > 0)):
            continue
        seen = (
            radiance[codes[3 * i], 0],
            radiance[codes[3 * i + 1], 1],
            radiance[codes[3 * i + 2], 2],
        )
        if unmeasured:
            bound, own = (bounds[place, 0], bounds[place, 1], bounds[place, 2]), camera.white
            if len(guesses):
                own = guesses[3 * i], guesses[3 * i + 1], guesses[3 * i + 2]
            colour, faint = _glow(bound, ceiling, own, camera), camera.bound_weight
            if len(guesses) and ceiling < camera.top:
                colour = _guess(bound, ceiling, own, camera)
                faint += clipping * camera.guess_weight
        sound = clipping * camera.sound_weight if ceiling < camera.top else zero
        highest = zero
        for c in range(3):
            full = seen[c] / camera.anchor_ceilings[c]
            least_share = np.float32(0.05 if full < LEAST_IF_CLIPPED else 0)
            weight = sound * max(one - full / FAR_FROM_CLIPPING, least_share)
            total = sums[c, i] + faint * colour[c] + weight * seen[c]
            result[3 * i + c] = total / max(measured + faint + weight, np.float32(1e-36))
            highest = max(highest, result[3 * i + c] / camera.anchor_ceilings[c])
        if highest < LEAST_IF_CLIPPED:
            clipping *= camera.certainty
            for c in range(3):
                if seen[c] >= camera.anchor_ceilings[c]:
                    shortfall = LEAST_IF_CLIPPED * camera.anchor_ceilings[c] - result[3 * i + c]
                    result[3 * i + c] += clipping * shortfall


@kernel
def _guess(bound: Colour, ceiling: np.float32, guess: Colour, camera: _Camera) -> Colour:
    """Raise the clipped channels of a hidden highlight to the guess, or at least to neutral."""
    white, shares = camera.white, camera.ceiling_shares
    level = max(bound[0] / white[0], bound[1] / white[1], bound[2] / white[2])
    return (
        _raised(bound[0], ceiling * shares[0], max(guess[0], level * white[0])),
        _raised(bound[1], ceiling * shares[1], max(guess[1], level * white[1])),
        _raised(bound[2], ceiling * shares[2], max(guess[2], level * white[2])),
    )


@kernel
def _raised(value: np.float32, ceiling: np.float32, to: np.float32) -> np.float32:
    return value + _clipping(value / ceiling) * (to - value)


@kernel
def _glow(bound: Colour, ceiling: np.float32, own: Colour, camera: _Camera) -> Colour:
    """Return a clipped colour with the hue of `own`, turning white as its last channel fills.

    Its highest channel, after white balance, stays the lower bound that it is.
    """
    white, shares, tiny, one = camera.white, camera.ceiling_shares, np.float32(1e-20), np.float32(1)
    strength = last = lowest = emptiest = np.float32(1e30)
    level = fullest = np.float32(0)
    for c in range(3):  # A channel says how strong the light is, until it clips.
        share = bound[c] / (ceiling * shares[c])
        doubt = one + np.float32(30) * _clipping(share) ** 2
        strength, last = min(strength, doubt * bound[c] / max(own[c], tiny)), min(last, share)
        level, lowest = max(level, bound[c] / white[c]), min(lowest, bound[c] / white[c])
        emptiest, fullest = min(emptiest, shares[c] / white[c]), max(fullest, shares[c] / white[c])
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


@kernel
def _clipping(share_of_ceiling: np.float32) -> np.float32:
    """Return 0 for a sound channel, rising to 1 for a clipped one."""
    return _share(share_of_ceiling - LEAST_IF_CLIPPED, np.float32(0.12))


@kernel
def _share(part: np.float32, whole: np.float32) -> np.float32:
    return min(max(part / whole, np.float32(0)), np.float32(1))
