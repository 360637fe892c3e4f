"""Jinno and Okuda's search (section 2.4) for the fields of one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.merging import displacement, occlusion
from hdrmerge.merging.compare import Pair
from hdrmerge.merging.displacement import WORST_ERROR, Search, to_cells, to_pixels
from hdrmerge.merging.flow import optical_flow

CONVERGED = 0.02  # epsilon: the search stops when the energy falls by less than this share.
MOST_SWEEPS = 10
REACH = 13  # The square of cells, around each that fits badly, in which d is searched for.


@dataclass(frozen=True, eq=False)
class Match:
    """The fields that minimise equation 16, and what is left unexplained."""

    d: Floats  # for each cell
    occluded: Mask
    error: Floats  # e, squared, for each pixel
    residual: Floats  # the signed R, G, B difference, for each cell
    energies: list[float]  # after each sweep


def estimate(pair: Pair) -> Match:
    """Minimise equation 16 by iterated conditional modes, starting from optical flow."""
    shape, cells = pair.cap.shape, to_cells(pair.cap).shape
    d, error = np.zeros((*cells, 2), np.float32), np.empty(shape, np.float32)
    residual = np.empty((*cells, 3), np.float32)
    displacement.measure(pair, d, np.ones(cells, bool), error, residual)
    covered = pair.frame[..., 0] >= 0
    misfit = cv2.blur(to_cells(_data_term(pair, error) * covered), (3, 3)) > occlusion.PRICE / 2
    search = _start(pair, d, misfit, to_cells(covered.astype(np.float32)) == 1)
    if not search.active.any():
        return Match(d, ~covered, error, residual, [])
    active = to_pixels(search.active.view(np.uint8), shape, cv2.INTER_NEAREST).astype(bool)
    occluded, stale = ~covered, d.any(axis=2)
    energies: list[float] = []
    for number in range(MOST_SWEEPS):
        smoothness = displacement.sweep(pair, search, number)
        displacement.measure(pair, d, search.changed | stale, error, residual)
        data = _data_term(pair, error)
        if number == 0:
            occluded |= active & (data > occlusion.PRICE)
            stale[:] = False
        energies.append(smoothness + occlusion.sweep(data, occluded, active))
        if number > 0 and energies[-2] - energies[-1] < CONVERGED * energies[-2]:
            break
    return Match(d, occluded, error, residual, energies)


def _start(pair: Pair, d: Floats, misfit: Mask, covered: Mask) -> Search:
    """Start from optical flow in the cells that do not fit where they are."""
    blobs = cv2.morphologyEx(misfit.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    active = cv2.dilate(blobs, np.ones((REACH, REACH), np.uint8)).view(bool) & covered
    flow = optical_flow(pair) if active.any() else d
    cv2.copyTo(flow, (misfit & active).view(np.uint8), d)
    unknown = np.full(active.shape, -1, np.float32)
    return Search(d, flow, unknown, active, active.copy(), np.zeros_like(active))


def _data_term(pair: Pair, error: Floats) -> Floats:
    data = cv2.multiply(error, pair.slack)
    return cv2.GaussianBlur(np.minimum(data, WORST_ERROR, out=data), (3, 3), 0)
