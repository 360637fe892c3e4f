"""Mitsunaga and Nayar's fit: polynomial curves and exposure ratios, from matched codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from hdrmerge.arrays import Floats
from hdrmerge.calibration.ratios import Equations
from hdrmerge.calibration.response import Response, gamma, srgb, typical

_BASES = {"typical": typical, "sRGB": srgb, "gamma": gamma(2.2)}
_MAX_DEGREE = 12
_CHANNEL_DEGREE = 3
_WARP = 0.5
_EXPONENT_ERROR = 0.4
_SHAPE_ERROR = 0.5
_DECAY = 1.5
_CHANNEL_ERROR = 0.003
_ROUNDS = 3
_CHECKED = np.arange(1, 256) / 255  # the codes at which a curve must rise


@dataclass(frozen=True, eq=False)
class Polynomial:
    base: str
    degree: int
    coefficients: Floats
    covariance: Floats

    def response(self, white: float) -> Response:
        def curve(codes: Floats) -> Floats:
            shares = np.clip(codes[:, 0] / white, 1e-9, 1)
            terms = _terms(shares)
            stops = terms @ _by_channel(self.coefficients)
            return np.maximum.accumulate(2 ** (stops - stops[-1])) * (codes > 0)

        return Response.of(curve)


def fit_polynomial(brackets: Sequence[Equations]) -> tuple[Polynomial, list[Equations]]:
    columns = [_columns(bracket) for bracket in brackets]
    for remaining in reversed(range(_ROUNDS)):
        normal = sum(b.marginal(c) for b, c in zip(brackets, columns, strict=True))
        fit = _most_probable(np.asarray(normal))
        if remaining:
            brackets = [b.reweighted(fit.response(b.matches.white)) for b in brackets]
    return fit, list(brackets)


def _terms(codes: Floats) -> Floats:
    bases = [np.log2(base(codes)) for base in _BASES.values()]
    return np.column_stack([*bases, chebvander(2 * codes**_WARP - 1, _MAX_DEGREE)[:, 1:]])


_SHARED = len(_BASES) + _MAX_DEGREE
_OWN = slice(len(_BASES), len(_BASES) + _CHANNEL_DEGREE)


def _by_channel(coefficients: Floats) -> Floats:
    each = np.repeat(coefficients[:_SHARED, None], 3, axis=1)
    each[_OWN, ::2] += coefficients[_SHARED:].reshape(2, -1).T
    return each


def _columns(bracket: Equations) -> Floats:
    darker, brighter = bracket.matches.codes
    shared = _terms(brighter) - _terms(darker)
    own = [shared[:, _OWN] * (bracket.matches.channels == channel)[:, None] for channel in (0, 2)]
    return np.column_stack([shared, *own, -bracket.steps])


def _most_probable(normal: Floats) -> Polynomial:
    candidates = [
        _candidate(normal, base, degree) for base in _BASES for degree in range(_MAX_DEGREE + 1)
    ]
    rises = np.diff(_terms(_CHECKED), axis=0)
    candidates.sort(key=lambda candidate: candidate[0])
    return next(fit for _, fit in candidates if (rises @ _by_channel(fit.coefficients) > 0).all())


def _candidate(normal: Floats, base: str, degree: int) -> tuple[float, Polynomial]:
    index = list(_BASES).index(base)
    mean, spread = np.zeros(len(normal)), np.zeros(len(normal) - 1)
    mean[[index, -1]] = 1
    spread[index] = _EXPONENT_ERROR
    spread[len(_BASES) : len(_BASES) + degree] = _SHAPE_ERROR / np.arange(1, degree + 1) ** _DECAY
    spread[_SHARED:] = _CHANNEL_ERROR if degree else 0
    precision = normal[:-1, :-1] * np.outer(spread, spread) + np.eye(len(spread))
    inverse = np.linalg.inv(precision)
    pull = spread * (normal[:-1] @ mean)
    change = inverse @ pull
    cost = mean @ normal @ mean - pull @ change + np.linalg.slogdet(precision)[1]
    covariance = inverse * np.outer(spread, spread)
    return cost, Polynomial(base, degree, mean[:-1] - spread * change, covariance)
