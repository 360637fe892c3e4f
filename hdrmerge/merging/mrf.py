"""Jinno and Okuda's Markov random field, for one frame against the guide."""

import cv2
import numpy as np

from hdrmerge.arrays import Floats, Mask
from hdrmerge.compiled import kernel
from hdrmerge.merging.compare import Pair
from hdrmerge.merging.flow import optical_flow
from hdrmerge.merging.tune import P

F = np.float32
CELL = 2


def solve(pair: Pair):
    height, width = pair.cap.shape
    size = (-(-width // CELL), -(-height // CELL))
    slack = np.empty((height, width), F)
    _slack(pair.guide, F(P.slack), slack)
    pictures = pair.guide, pair.frame, pair.cap, slack
    d = np.zeros((size[1], size[0], 2), F)
    error = np.empty((height, width), F)
    _errors(pictures, d, error, np.ones(d.shape[:2], bool))
    rigid = cv2.resize(cv2.GaussianBlur(np.minimum(error * slack, P.trunc), (5, 5), 0), size, interpolation=cv2.INTER_AREA)
    suspect = cv2.morphologyEx((rigid > P.occd / 2).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    active = cv2.dilate(suspect, np.ones((13, 13), np.uint8)).view(bool)
    if active.any():
        flow = optical_flow(pair, size)
        seed = (cv2.blur(rigid, (5,5)) > P.occd / 2) & active
        d[seed] = flow[seed]
        cost = np.full(d.shape[:2], -1, F)
        todo = active.copy()
        weights = F(P.trunc), F(P.occd), F(P.w1), F(P.dtr), F(P.moved)
        last = np.inf
        for sweep in range(8):
            energy = _displace(pictures, d, flow, cost, active, todo, weights, sweep, P.rand)
            if last - energy < P.eps * energy: break
            last = energy
        _errors(pictures, d, error, active)
    e = cv2.GaussianBlur(np.minimum(error * slack, P.trunc), (3, 3), 0)
    occluded = e > P.occ
    for _ in range(6):
        if _occlude(e, occluded, F(P.occ), F(P.potts)) == 0: break
    occluded |= error > 1e8
    return d, occluded, error


@kernel
def _slack(guide, share, out):
    height, width = out.shape
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            total = F(0)
            for c in range(3):
                total += (guide[y, right, c] - guide[y, left, c]) ** 2 + (guide[down, x, c] - guide[up, x, c]) ** 2
            out[y, x] = F(1) / (F(1) + total * share * share / F(12))


@kernel
def _error(guide, frame, cap, y, x, top, left, fy, fx):
    height, width = cap.shape
    if top < 0 or left < 0 or top >= height or left >= width or frame[top, left, 0] < 0:
        return F(1e9)
    y0, x0, y, x = np.uint32(top), np.uint32(left), np.uint32(y), np.uint32(x)
    y1, x1 = np.uint32(min(top + 1, height - 1)), np.uint32(min(left + 1, width - 1))
    total = F(0)
    for c in range(3):
        upper = frame[y0, x0, c] + fx * (frame[y0, x1, c] - frame[y0, x0, c])
        lower = frame[y1, x0, c] + fx * (frame[y1, x1, c] - frame[y1, x0, c])
        difference = min(upper + fy * (lower - upper), cap[y, x]) - guide[y, x, c]
        total += difference * difference
    return total / F(3)


@kernel
def _errors(pictures, d, out, where):
    guide, frame, cap, _ = pictures
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            if where[y // CELL, x // CELL]:
                dx, dy = d[y // CELL, x // CELL, 0], d[y // CELL, x // CELL, 1]
                ix, iy = np.floor(dx), np.floor(dy)
                out[y, x] = _error(guide, frame, cap, y, x, y + int(iy), x + int(ix), dy - iy, dx - ix)


@kernel
def _patch(pictures, row, column, dx, dy, trunc, limit):
    guide, frame, cap, slack = pictures
    ix, iy = np.floor(dx), np.floor(dy)
    total = F(0)
    for y in range(max(row * CELL - 1, 0), min(row * CELL + CELL + 1, cap.shape[0])):
        for x in range(max(column * CELL - 1, 0), min(column * CELL + CELL + 1, cap.shape[1])):
            total += min(slack[y, x] * _error(guide, frame, cap, y, x, y + int(iy), x + int(ix), dy - iy, dx - ix), trunc)
        if total > limit * F(16):
            break
    return total / F(16)


@kernel
def _prior(d, row, column, dx, dy, weights):
    _, _, w1, reach, moved = weights
    total = F(0)
    for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
        if 0 <= r < d.shape[0] and 0 <= c < d.shape[1]:
            total += min(abs(d[r, c, 0] - dx) + abs(d[r, c, 1] - dy), reach)
    return w1 * total / reach + (moved if dx != 0 or dy != 0 else F(0))


@kernel
def _displace(pictures, d, flow, cost, active, todo, weights, sweep, rand):
    trunc, occlusion = weights[0], weights[1]
    rows, columns = cost.shape
    step = 1 if sweep % 2 == 0 else -1
    np.random.seed(sweep)
    energy = 0.0
    for row in np.arange(rows)[::step]:
        for column in np.arange(columns)[::step]:
            if not active[row, column]:
                continue
            bx, by = d[row, column, 0], d[row, column, 1]
            if cost[row, column] < 0:
                cost[row, column] = _patch(pictures, row, column, bx, by, trunc, trunc)
            best = cost[row, column] + _prior(d, row, column, bx, by, weights)
            if todo[row, column]:
                todo[row, column] = False
                for k in range(5 + rand):
                    if k == 0:
                        dx, dy = F(0), F(0)
                    elif k == 1:
                        dx, dy = flow[row, column, 0], flow[row, column, 1]
                    elif k == 2:
                        r = min(max(row - step, 0), rows - 1)
                        dx, dy = d[r, column, 0], d[r, column, 1]
                    elif k == 3:
                        c = min(max(column - step, 0), columns - 1)
                        dx, dy = d[row, c, 0], d[row, c, 1]
                    elif k == 4:
                        if cost[row, column] < 1.5 or (bx == 0 and by == 0):
                            break
                        dx, dy = bx + F(np.random.random() - 0.5), by + F(np.random.random() - 0.5)
                    else:
                        if cost[row, column] < occlusion:
                            break
                        radius = 2.0 ** np.random.randint(2, 8)
                        dx, dy = bx + F(radius * (np.random.random() - 0.5)), by + F(radius * (np.random.random() - 0.5))
                    if dx == bx and dy == by:
                        continue
                    prior = _prior(d, row, column, dx, dy, weights)
                    if prior >= best:
                        continue
                    data = _patch(pictures, row, column, dx, dy, trunc, best - prior)
                    if data + prior < best:
                        best, bx, by, cost[row, column] = data + prior, dx, dy, data
                if bx != d[row, column, 0] or by != d[row, column, 1]:
                    d[row, column, 0], d[row, column, 1] = bx, by
                    for r in range(max(row - 1, 0), min(row + 2, rows)):
                        for c in range(max(column - 1, 0), min(column + 2, columns)):
                            todo[r, c] = True
            energy += best
    return energy


@kernel
def _occlude(e, occluded, price, w2):
    height, width = e.shape
    changed = 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            count = 0
            for r in range(y - 1, y + 2):
                for c in range(x - 1, x + 2):
                    count += occluded[r, c]
            count -= occluded[y, x]
            state = e[y, x] + w2 * count > price + w2 * (8 - count)
            changed += state != occluded[y, x]
            occluded[y, x] = state
    return changed
