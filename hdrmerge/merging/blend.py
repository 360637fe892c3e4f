"""The one blend: Jinno and Okuda's equation 3, weighted by the inverse of each frame's error."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices
from hdrmerge.merging.clipped import ClippedPixels
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import kernel

# Some pixels of a clipped area lie just below clipping: JPEG rings, and cameras roll highlights
# off. Where a darker frame finds more than this many ceilings, they are overruled, by this factor
# for each ceiling more.
RINGING, OVERRULE = np.float32(1.2), np.float32(30)
LEAST_TRUST = np.float32(0.01)  # A frame that is trusted less gives no lower bound.
RUN = 256  # pixels that are added, or passed over, together


class Layer(NamedTuple):
    """One frame's part of an area, in the reference's geometry."""

    codes: Codes
    tables: FrameTables
    trust: Floats | None = None  # a factor on each pixel's weight, from 0 to 1; None is 1


class Blend:
    """A running weighted mean of frames over one area of the picture.

    The first frame is the anchor; darker frames follow, and then brighter ones. Where every
    trusted frame clips, the darkest of them stands as a lower bound.
    """

    def __init__(self, anchor: Layer) -> None:
        self.anchor = anchor
        self._sums = np.empty((4, anchor.codes.size // 3), np.float32)  # weighted R, G, B; weight
        self._sums.fill(0)  # Pages of `np.zeros` would each fault twice.
        frame = _Frame.of(anchor)
        self._clipped = ClippedPixels.of(*anchor, frame.top)
        self._add(frame, brighter=False)

    def add(self, layer: Layer) -> None:
        """Add one frame's terms to the numerator and the denominator of equation 3."""
        self._add(_Frame.of(layer), brighter=layer.tables.ceiling < self.anchor.tables.ceiling)

    def _add(self, frame: "_Frame", brighter: bool) -> None:
        if not brighter or self.anchor.trust is not None:
            _bound(self._sums, self._clipped.places, self._clipped.bounds, frame)
        most = RINGING * frame.ceiling if brighter else np.float32(1e20)
        _add(self._sums, frame, most, np.empty((4, RUN), np.float32))

    @property
    def weight(self) -> Floats:
        """The sum of the weights: the inverse of the result's variance."""
        return self._sums[3].reshape(self.anchor.codes.shape[:2])

    def has_gaps(self, darkest: FrameTables) -> bool:
        """Whether any pixel lacks a measurement, so that `radiance` has a use for a guess."""
        return self._clipped.lack_measurements(self._sums, darkest)

    def radiance(self, darkest: FrameTables, guess: Floats | None = None) -> Floats:
        """Return height x width x RGB. `darkest` is the darkest frame that there is to add.

        `guess` has that shape too: the likely light where the frames give only a lower bound.
        It may be empty unless the blend `has_gaps`. With None, nothing is estimated.
        """
        result = np.empty(self.anchor.codes.shape, np.float32)
        _mean(self._sums, result.ravel())
        self._clipped.settle(result, self._sums, darkest, guess)
        return result


def blend_of(layers: Iterable[Layer]) -> Blend:
    """Return the blend of `layers`, of which the first is its anchor."""
    remaining = iter(layers)
    blend = Blend(next(remaining))
    for layer in remaining:
        blend.add(layer)
    return blend


class _Frame(NamedTuple):
    """A frame's pixels in one row, and its `FrameTables`."""

    codes: Codes
    top: Codes  # each pixel's `highest_code`
    trust: Floats
    radiance: Floats
    weight: Floats
    last_sound_code: int
    last_weighted_code: int
    ceiling: np.float32  # the highest channel's

    @classmethod
    def of(cls, layer: Layer) -> "_Frame":
        codes, tables, trust = layer
        top = tables.highest_code(codes).ravel()
        shares = np.ones(len(top), np.float32) if trust is None else trust.ravel()
        limits = tables.last_sound_code, tables.last_weighted_code, tables.ceilings.max()
        return cls(codes.ravel(), top, shares, tables.radiance.ravel(), tables.weight, *limits)


@kernel
def _add(sums: Floats, frame: _Frame, most: np.float32, seen: Floats) -> None:
    """Add a frame, less and less where those before it found more than `most`.

    `seen` is scratch for a run of pixels: look-ups do not vectorise, so they have their own loop.
    """
    radiance, weights = frame.radiance, frame.weight
    for start in range(0, len(frame.top), RUN):
        run = slice(start, start + RUN)
        codes, top, shares = frame.codes[3 * start :], frame.top[run], frame.trust[run]
        if not _has_weight(top, shares, frame.last_weighted_code):
            continue
        for i in range(len(top)):
            r, g, b = codes[3 * i], codes[3 * i + 1], codes[3 * i + 2]
            own = radiance[3 * r], radiance[3 * g + 1], radiance[3 * b + 2], weights[top[i]]
            seen[0, i], seen[1, i], seen[2, i], seen[3, i] = own
        red, green, blue, total = sums[0][run], sums[1][run], sums[2][run], sums[3][run]
        for i in range(len(top)):
            weight, found, limit = (
                shares[i] * seen[3, i],
                max(red[i], green[i], blue[i]),
                most * total[i],
            )
            if found > limit:
                weight *= limit / (limit + OVERRULE * (found - limit))
            red[i] += weight * seen[0, i]
            green[i] += weight * seen[1, i]
            blue[i] += weight * seen[2, i]
            total[i] += weight


@kernel
def _has_weight(top: Codes, shares: Floats, last_weighted_code: int) -> bool:
    found, last = False, np.int32(last_weighted_code)
    for i in range(len(top)):
        found |= (np.int32(top[i]) <= last) & (shares[i] > np.float32(0))
    return found


@kernel
def _bound(sums: Floats, places: Indices, bounds: Floats, frame: _Frame) -> None:
    """Let a darker frame overrule the frames before it, and raise their bounds."""
    codes, top, shares, radiance, _, last_sound_code, _, ceiling = frame
    for place in range(len(places)):
        i, before = places[place], bounds[place, 3]
        most = RINGING * before
        doubtful = max(sums[0, i], sums[1, i], sums[2, i]) < most * sums[3, i]
        clips = (top[i] > last_sound_code) & (shares[i] > LEAST_TRUST) & (before < ceiling)
        if not doubtful | clips:
            continue
        r, g, b = codes[3 * i], codes[3 * i + 1], codes[3 * i + 2]
        red, green, blue = radiance[3 * r], radiance[3 * g + 1], radiance[3 * b + 2]
        own = max(red, green, blue)
        if doubtful and own > most:
            by = np.float32(1) + OVERRULE * (own / most - np.float32(1)) * shares[i]
            for c in range(4):
                sums[c, i] /= by
        if clips:
            bounds[place, 0], bounds[place, 1], bounds[place, 2] = red, green, blue
            bounds[place, 3] = ceiling


@kernel
def _mean(sums: Floats, result: Floats) -> None:
    for i in range(sums.shape[1]):
        share = np.float32(1) / max(sums[3, i], np.float32(1e-36))
        r, g, b = sums[0, i] * share, sums[1, i] * share, sums[2, i] * share
        result[3 * i], result[3 * i + 1], result[3 * i + 2] = r, g, b
