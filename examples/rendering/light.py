"""Path tracing. Scattered light is sampled sparsely, and then smoothed along surfaces."""

import math

import numpy as np
from numba import njit, prange

from rendering.finishes import LAMP, albedo_at
from rendering.solids import (
    TOUCH,
    compiled,
    cross,
    dot,
    normal_at,
    scaled,
    step,
    times,
    trace,
    unit,
)
from rendering.view import AZIMUTH, ELEVATION

TO_SUN, SUNLIGHT = (-0.57, 0.47, 0.674), (5.4, 4.6, 3.5)
SUN_SIZE, ROUGHNESS = 0.007, 0.07  # the spread of shadow rays and of reflections
SKY, SKYLIGHT = 7.0, (2.3, 2.6, 3.2)  # the view's brightness, and its mean as a light source
LAMPLIGHT = 3.0
FILL = (0.19, 0.19, 0.2)  # stands in for light that has bounced three times or more
HALF_WIDTH, HORIZON = 0.7, 0.44  # the tangent of half the view's angle; the share above eye level
BLACK = (0.0, 0.0, 0.0)
# What is kept of each pixel. Its radiance is SHARP + ALBEDO x SCATTERED + GLOSS.
SHARP, ALBEDO, SCATTERED, GLOSS, NORMAL, POINT = range(6)


def render(
    solids: np.ndarray, view: np.ndarray, eye: tuple, axes: np.ndarray, size: tuple, paths: int
) -> np.ndarray:
    """Return what a camera at `eye` sees. The rows of `axes` point right, up and ahead."""
    layers = _sample(solids, view, eye, axes, *size, paths)
    for spacing in (1, 2, 4, 7):
        layers[:, :, SCATTERED] = _smooth(layers, SCATTERED, spacing)
    for spacing in (1, 2):
        layers[:, :, GLOSS] = _smooth(layers, GLOSS, spacing)
    sharp, albedo, scattered, gloss = np.moveaxis(layers, 2, 0)[:NORMAL]
    return sharp + albedo * scattered + gloss


@compiled
def _around(axis, spread, u, v):
    """Return a direction near `axis`, for u and v from 0 to 1; cosine-weighted at a spread of 1."""
    side = unit(cross(axis, (0.31, 0.12, 0.94)))
    radius, turn = spread * math.sqrt(u), 2 * math.pi * v
    tilted = step(scaled(axis, math.sqrt(1 - radius**2)), side, radius * math.cos(turn))
    return step(tilted, cross(axis, side), radius * math.sin(turn))


@compiled
def _outside(view, direction):
    x = 0.5 + math.atan2(direction[0], direction[2]) / (2 * AZIMUTH)
    y = 0.5 + math.asin(direction[1]) / (2 * ELEVATION)
    rows, columns, _ = view.shape
    return scaled(view[min(int(max(y, 0) * rows), rows - 1), int(x % 1 * columns)], SKY)


@compiled
def _sunshine(solids, point, normal, u, v):
    facing = dot(normal, TO_SUN)
    ray = _around(TO_SUN, SUN_SIZE, u, v)
    return scaled(SUNLIGHT, facing if facing > 0 and trace(solids, point, ray)[0] < 0 else 0.0)


@compiled
def _incoming(solids, point, direction):
    """Follow a path for two bounces, and return the light that comes back along it."""
    light, carried = BLACK, (1.0, 1.0, 1.0)
    for _ in range(2):
        index, point = trace(solids, point, direction)
        if index < 0:
            return step(light, times(carried, SKYLIGHT), 1.0)
        solid = solids[index]
        carried = times(carried, albedo_at(solid, point))
        if solid.finish == LAMP:
            return step(light, carried, LAMPLIGHT)
        normal = normal_at(solid, point, direction)
        point = step(point, normal, 4 * TOUCH)
        u, v = np.random.random(), np.random.random()
        light = step(light, times(carried, _sunshine(solids, point, normal, u, v)), 1.0)
        direction = _around(normal, 1.0, u, v)
    return step(light, times(carried, FILL), 1.0)


@compiled
def _shade(solids, view, eye, ray, u, v):
    """Return one path's contribution to each layer."""
    index, point = trace(solids, eye, ray)
    if index < 0:
        return _outside(view, ray), BLACK, BLACK, BLACK, BLACK, BLACK
    solid = solids[index]
    albedo, normal = albedo_at(solid, point), normal_at(solid, point, ray)
    facing = -dot(ray, normal)
    if solid.finish == LAMP:
        return scaled(albedo, LAMPLIGHT * (0.3 + facing**2)), BLACK, BLACK, BLACK, BLACK, BLACK
    point, gloss = step(point, normal, 4 * TOUCH), BLACK
    if solid.gloss:
        mirrored = _around(step(ray, normal, 2 * facing), ROUGHNESS, u, v)
        fresnel = 0.04 + 0.96 * (1 - facing) ** 5
        gloss = scaled(_incoming(solids, point, mirrored), solid.gloss * fresnel)
    scattered = _incoming(solids, point, _around(normal, 1.0, u, v))
    sunlit = times(albedo, _sunshine(solids, point, normal, u, v))
    return sunlit, albedo, scattered, gloss, normal, point


@njit(parallel=True, fastmath=True)
def _sample(solids, view, eye, axes, height, width, paths):
    layers = np.zeros((height, width, POINT + 1, 3), np.float32)
    pitch = 2 * HALF_WIDTH / width
    for row in prange(height):
        np.random.seed(row)
        for column in range(width):
            u, v = np.random.random(), np.random.random()
            for path in range(paths):  # Irrational strides spread the samples evenly.
                x = (column + path * 0.7549 % 1 - width / 2) * pitch
                y = (HORIZON * height - row - path * 0.5698 % 1) * pitch
                ray = unit(step(step(axes[2], axes[0], x), axes[1], y))
                parts = _shade(solids, view, eye, ray, (u + path / paths) % 1, v + path * 0.618)
                for layer in range(POINT + 1):
                    for channel in range(3):
                        layers[row, column, layer, channel] += parts[layer][channel] / paths
    return layers


@njit(parallel=True, fastmath=True)
def _smooth(layers, layer, spacing):
    """Average 5 x 5 pixels, `spacing` apart, as far as they lie on the middle one's surface."""
    height, width = layers.shape[:2]
    smooth = np.zeros((height, width, 3), np.float32)
    for row in prange(height):
        for column in range(width):
            here, total, weights = layers[row, column], BLACK, 0.0
            for y in range(row - 2 * spacing, row + 2 * spacing + 1, spacing):
                for x in range(column - 2 * spacing, column + 2 * spacing + 1, spacing):
                    there = layers[min(max(y, 0), height - 1), min(max(x, 0), width - 1)]
                    turn = step(there[NORMAL], here[NORMAL], -1.0)
                    apart = step(there[POINT], here[POINT], -1.0)
                    unlike = 10 * dot(turn, turn) + 900 * dot(apart, here[NORMAL]) ** 2
                    weight = math.exp(-unlike - 60 * dot(apart, apart))
                    total, weights = step(total, there[layer], weight), weights + weight
            for channel in range(3):
                smooth[row, column, channel] = total[channel] / weights
    return smooth
