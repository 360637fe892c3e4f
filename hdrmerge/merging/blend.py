"""The one blend: Jinno and Okuda's equation 3, weighted by the inverse of each frame's error."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Indices
from hdrmerge.merging.clipped import RUN, ClippedPixels
from hdrmerge.merging.tables import FrameTables
from hdrmerge.runtime.kernels import inlined, kernel

# Some pixels of a clipped area lie just below clipping: JPEG rings, and cameras roll highlights
# off. Where a darker frame finds more than this many ceilings, they are overruled, by this factor
# for each ceiling more.
RINGING, OVERRULE = np.float32(1.2), np.float32(30)
LEAST_TRUST = np.float32(0.01)  # A frame that is trusted less gives no bound, and overrules none.
_ZERO = np.float32(0)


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
        top = anchor.tables.highest_code(anchor.codes).ravel()
        self._clipped = ClippedPixels.of(*anchor, top)
        self._add(anchor, top)

    def add(self, layer: Layer) -> None:
        """Add one frame's terms to the numerator and the denominator of equation 3."""
        self._add(layer, layer.tables.highest_code(layer.codes).ravel())

    def _add(self, layer: Layer, top: Codes) -> None:
        codes, tables, trust = layer
        ceiling, brighter = tables.ceilings.max(), tables.ceiling < self.anchor.tables.ceiling
        frame = _Frame(
            codes=codes.ravel(),
            top=top,
            trust=np.ones(RUN, np.float32) if trust is None else trust.ravel(),
            radiance=tables.radiance.ravel(),
            weight=tables.weight,
            last_sound_code=np.int32(tables.last_sound_code),
            last_weighted_code=np.int32(tables.last_weighted_code),
            ceiling=ceiling,
            most=RINGING * ceiling if brighter else np.float32(1e20),
        )
        scratch = np.empty((4, RUN), np.float32)
        _add(self._sums, self._clipped.slots, self._clipped.bounds, frame, scratch)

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
    trust: Floats  # for every pixel, or for one run that repeats
    radiance: Floats
    weight: Floats
    last_sound_code: np.int32
    last_weighted_code: np.int32
    ceiling: np.float32  # the highest channel's
    most: np.float32  # It counts less and less where the frames before it found more than this.


Sums = tuple[Floats, Floats, Floats, Floats]  # of one run: weighted R, G and B, and the weight


@kernel
def _add(sums: Floats, slots: Indices, bounds: Floats, frame: _Frame, seen: Floats) -> None:
    """Add a frame, a run of pixels at a time. `seen` is scratch: 4 x the length of a run."""
    for number, slot in enumerate(slots):
        start = number * seen.shape[1]
        run = slice(start, start + seen.shape[1])
        top, shares = frame.top[run], frame.trust[start % len(frame.trust) :]
        raises = slot >= 0 and _raises_bounds(frame, top, shares, bounds[slot])
        if raises or _has_weight(frame, top, shares):
            _look_up(frame, frame.codes[3 * start :], top, seen)
            own = sums[0][run], sums[1][run], sums[2][run], sums[3][run]
            if slot >= 0:
                _overrule(own, seen, shares, bounds[slot])
            if raises:
                _raise_bounds(frame, top, shares, seen, bounds[slot])
            _accumulate(own, seen, shares, frame.most)


@inlined
def _has_weight(frame: _Frame, top: Codes, shares: Floats) -> bool:
    found = False
    for i in range(len(top)):
        found |= (np.int32(top[i]) <= frame.last_weighted_code) & (shares[i] > _ZERO)
    return found


@inlined
def _look_up(frame: _Frame, codes: Codes, top: Codes, seen: Floats) -> None:
    """Fill `seen` with R, G, B and their weight. This is the one loop that does not vectorise."""
    radiance, weights = frame.radiance, frame.weight
    for i in range(len(top)):
        r, g, b = codes[3 * i], codes[3 * i + 1], codes[3 * i + 2]
        own = radiance[3 * r], radiance[3 * g + 1], radiance[3 * b + 2], weights[top[i]]
        seen[0, i], seen[1, i], seen[2, i], seen[3, i] = own


@inlined
def _accumulate(sums: Sums, seen: Floats, shares: Floats, most: np.float32) -> None:
    red, green, blue, total = sums
    for i in range(len(total)):
        weight = shares[i] * seen[3, i]
        found, limit = max(red[i], green[i], blue[i]), most * total[i]
        if found > limit:
            weight *= limit / (limit + OVERRULE * (found - limit))
        red[i] += weight * seen[0, i]
        green[i] += weight * seen[1, i]
        blue[i] += weight * seen[2, i]
        total[i] += weight


@inlined
def _overrule(sums: Sums, seen: Floats, shares: Floats, bounds: Floats) -> None:
    """Lessen the frames so far where they stay near their ceiling, and this one finds far more."""
    red, green, blue, total = sums
    for i in range(len(total)):
        most, own = RINGING * bounds[3, i], max(seen[0, i], seen[1, i], seen[2, i])
        overruled = (own > most) & (max(red[i], green[i], blue[i]) < most * total[i])
        overruled &= shares[i] > LEAST_TRUST
        kept = most / (most + OVERRULE * (own - most) * shares[i]) if overruled else np.float32(1)
        red[i] *= kept
        green[i] *= kept
        blue[i] *= kept
        total[i] *= kept


@inlined
def _is_higher_bound(frame: _Frame, top: int, share: np.float32, ceiling: np.float32) -> bool:
    clips = np.int32(top) > frame.last_sound_code
    return bool(clips & (share > LEAST_TRUST) & (ceiling < frame.ceiling))


@inlined
def _raises_bounds(frame: _Frame, top: Codes, shares: Floats, bounds: Floats) -> bool:
    found = False
    for i in range(len(top)):
        found |= _is_higher_bound(frame, top[i], shares[i], bounds[3, i])
    return found


@inlined
def _raise_bounds(frame: _Frame, top: Codes, shares: Floats, seen: Floats, bounds: Floats) -> None:
    for c in range(4):  # The ceiling comes last, since it is the test.
        for i in range(len(top)):
            higher = _is_higher_bound(frame, top[i], shares[i], bounds[3, i])
            new, old = seen[c, i] if c < 3 else frame.ceiling, bounds[c, i]
            bounds[c, i] = max(new * np.float32(higher), old * np.float32(not higher))


@kernel
def _mean(sums: Floats, result: Floats) -> None:
    for i in range(sums.shape[1]):
        share = np.float32(1) / max(sums[3, i], np.float32(1e-36))
        r, g, b = sums[0, i] * share, sums[1, i] * share, sums[2, i] * share
        result[3 * i], result[3 * i + 1], result[3 * i + 2] = r, g, b
