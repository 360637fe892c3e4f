"""The one resampling: all steps at once, in linear light, a tile at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from hdrmerge.corrections.steps import Points, Shape, Step, Window, grid, trace, zoom
from hdrmerge.imaging.arrays import Floats, Matrix
from hdrmerge.imaging.bracket import shrink
from hdrmerge.runtime.kernels import inlined, kernel
from hdrmerge.runtime.parallel import spans, thread_map

_NODES = 256  # Steps are traced at this many points along the picture, and interpolated between.
_BEYOND = 3  # nodes past each edge: two for the border that sharpening needs, one to interpolate
_TILE = 320  # samples a side; a tile then stays in the processor's cache
_SAMPLES = 1.8  # to a source pixel and axis. With fewer, a lamp's energy depends on its place.
_SHARPNESS = np.float32(0.75)  # 0.5 would match Catmull-Rom's cubic; this is OpenCV's
_CORNER = complex(-0.5, -0.5)


@dataclass(frozen=True, eq=False)
class Draft:
    """A picture and the corrections that are to be made to it. `render` makes them."""

    pixels: Floats  # in Rec.709
    window: Window  # the result, in the coordinates of the last step
    steps: tuple[Step, ...] = ()
    to_rec709: Matrix | None = None  # from the camera's channels, on which the steps act
    by_area: bool = False  # Average all that a pixel covers; beyond the picture is black.

    @property
    def shape(self) -> Shape:
        return self.window.height, self.window.width

    @property
    def moves(self) -> bool:
        return any(step.locate for step in self.steps)

    def then(self, *steps: Step) -> Self:
        return replace(self, steps=self.steps + steps)

    def reduced(self, long_edge: int) -> tuple[Self, int]:
        """Return a draft of about this size or less, and how many times smaller it is."""
        factor = min(math.ceil(max(self.shape) / long_edge), *self.shape, *self.pixels.shape[:2])
        steps = self.steps
        if steps:
            steps = (zoom(factor, _CORNER), *steps, zoom(1 / factor, _CORNER))
        window = Window(*(length // factor for length in self.window))
        return replace(self, pixels=shrink(self.pixels, factor), window=window, steps=steps), factor

    def render(
        self,
        colour: Matrix | None = None,
        retouch: Callable[[Floats, Floats], None] | None = None,
        in_place: bool = False,
    ) -> Floats:
        """Return the corrected picture, in Rec.709.

        Args:
            colour: A matrix to apply last.
            retouch: Gets each tile in the camera's channels before any gain, and may change the
                finished tile, which is its second argument.
            in_place: Whether `pixels` may be overwritten.
        """
        reuse = in_place and not self.moves and self.shape == self.pixels.shape[:2]
        result = self.pixels if reuse else np.empty((*self.shape, 3), np.float32)
        nodes = _Nodes.of(self)
        to_camera = None if self.to_rec709 is None else np.linalg.inv(self.to_rec709)
        to_result = self.to_rec709
        if colour is not None:
            to_result = colour if to_result is None else colour @ to_result

        def paint(tile: Window) -> None:
            if self.moves:
                plain = self._sample(nodes, tile, to_camera)
            else:
                plain = _transformed(self.pixels[self.window.area][tile.area], to_camera)
            lit = plain if nodes.gains is None else plain * nodes.enlarge(nodes.gains, tile)
            finished = _transformed(lit, to_result)
            if retouch:
                retouch(plain, finished)
            result[tile.area] = finished

        side = max(1, _TILE // nodes.samples)
        tiles = [
            Window(rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start)
            for rows in spans(self.shape[0], side)
            for columns in spans(self.shape[1], side)
        ]
        thread_map(paint, tiles)
        return result

    def _sample(self, nodes: "_Nodes", tile: Window, to_camera: Matrix | None) -> Floats:
        """Return what the source shows of a tile, in the camera's channels."""
        if not self.by_area:  # Sharpening needs a border.
            tile = Window(tile.top - 2, tile.left - 2, tile.height + 4, tile.width + 4)
        footprint = _footprint(nodes.sources[nodes.around(tile)], self.pixels.shape)
        source = _transformed(self.pixels[footprint.area], to_camera)
        origin = np.complex64(complex(footprint.left, footprint.top))
        channels = nodes.sources.shape[2]
        parts = [source] if self.by_area and channels == 1 else cv2.split(source)
        sampled = []
        for channel, part in enumerate(parts):
            if channel < channels:
                places = nodes.enlarge(nodes.sources[..., channel], tile, nodes.samples, origin)
                places = places if self.by_area else np.ascontiguousarray(places)
            sampled.append(self._interpolate(part, places, tile))
        return cv2.merge(sampled)

    def _interpolate(self, source: Floats, places: Floats, tile: Window) -> Floats:
        border = cv2.BORDER_CONSTANT if self.by_area else cv2.BORDER_REPLICATE
        soft = cv2.remap(source, places, None, cv2.INTER_LINEAR, borderMode=border)
        if self.by_area:
            return cv2.resize(soft, (tile.width, tile.height), interpolation=cv2.INTER_AREA)
        sharp = np.empty((tile.height - 4, tile.width - 4), np.float32)
        _sharpen(soft, places.reshape(len(places), -1), sharp)
        return sharp


@dataclass(frozen=True, eq=False)
class _Nodes:
    """The steps, traced at the centres of square cells. They reach past each edge."""

    spacing: int  # pixels
    sources: Points
    gains: Floats | None
    samples: int  # to a pixel of the result, along each axis

    @classmethod
    def of(cls, draft: Draft) -> Self:
        top, left, height, width = draft.window
        spacing = math.ceil(max(height, width) / _NODES)
        rows, columns = (
            (np.arange(-_BEYOND, math.ceil(length / spacing) + _BEYOND) + 0.5) * spacing - 0.5
            for length in (height, width)
        )
        sources, gains = trace(draft.steps, grid(top + rows, left + columns)[..., None])
        samples = 1
        if draft.by_area:
            stretch = max(abs(np.diff(sources, axis=axis)).max() for axis in (0, 1)) / spacing
            samples = max(1, math.ceil(_SAMPLES * stretch))
        shaded = any(step.gain for step in draft.steps)
        gains = (gains * np.ones(3)).astype(np.float32)
        return cls(spacing, sources.astype(np.complex64), gains if shaded else None, samples)

    def around(self, tile: Window) -> tuple[slice, slice]:
        """Return the rows and columns of the nodes between which a tile lies."""
        rows, columns = (
            slice(
                span.start // self.spacing + _BEYOND - 1,
                (span.stop - 1) // self.spacing + _BEYOND + 2,
            )
            for span in tile.area
        )
        return rows, columns

    def enlarge(
        self, values: Floats, tile: Window, samples: int = 1, less: np.complex64 | int = 0
    ) -> Floats:
        """Interpolate the nodes' values over a tile. Points become pairs of x and y."""
        rows, columns = self.around(tile)
        near = (values[rows, columns] - less).view(np.float32)
        near = near.reshape(len(near), columns.stop - columns.start, -1)
        factor = self.spacing * samples
        large = cv2.resize(near, None, fx=factor, fy=factor)
        top = (tile.top - (rows.start - _BEYOND) * self.spacing) * samples
        left = (tile.left - (columns.start - _BEYOND) * self.spacing) * samples
        within = Window(top, left, tile.height * samples, tile.width * samples)
        return large[within.area]


def _footprint(points: Points, shape: tuple[int, ...]) -> Window:
    """Return the part of a picture that interpolation at `points` reads. It is never empty."""
    (top, bottom), (left, right) = (
        np.clip([places.min() - 1, places.max() + 2], 0, length - 1).astype(int)
        for places, length in ((points.imag, shape[0]), (points.real, shape[1]))
    )
    return Window(top, left, bottom - top + 1, right - left + 1)


def _transformed(pixels: Floats, matrix: Matrix | None) -> Floats:
    return pixels if matrix is None else cv2.transform(pixels, matrix)


@kernel
def _sharpen(soft: Floats, places: Floats, sharp: Floats) -> None:
    """Undo the blur of linear interpolation. `soft` and `places` have a border of two pixels."""
    for y in range(sharp.shape[0]):
        far_above, above, row, below = soft[y], soft[y + 1], soft[y + 2], soft[y + 3]
        far_below, place, out = soft[y + 4], places[y + 2], sharp[y]
        for x in range(len(out)):
            at, value = x + 2, row[x + 2]
            across, down = _blur(place[2 * at]), _blur(place[2 * at + 1])
            out[x] = (
                value
                + _returned(row[x], row[x + 1], value, row[x + 3], across)
                + _returned(row[x + 4], row[x + 3], value, row[x + 1], across)
                + _returned(far_above[at], above[at], value, below[at], down)
                + _returned(far_below[at], below[at], value, above[at], down)
            )


@inlined
def _blur(place: np.float32) -> np.float32:
    """Interpolation at a fraction f leaks f (1 - f) / 2 of each difference to the neighbour."""
    fraction = place - np.floor(place)
    return _SHARPNESS * (fraction - fraction * fraction)


@inlined
def _returned(
    beyond: np.float32, neighbour: np.float32, value: np.float32, behind: np.float32, by: np.float32
) -> np.float32:
    """Return the light that goes back from a neighbour, which loses as much: energy is kept.

    Taking it all would dig a dark ring round a lamp. So, as in flux-corrected transport, neither
    pixel changes by more than a share of the step on its other side.
    """
    darker = max(min(value, neighbour), np.float32(0))
    limit = min(min(abs(neighbour - beyond), abs(value - behind)), darker * np.float32(0.45))
    limit *= np.float32(0.5)
    return min(max(by * (value - neighbour), -limit), limit)
