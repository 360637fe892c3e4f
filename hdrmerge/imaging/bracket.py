"""Frames and brackets: the values that pass from stage to stage."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import cv2
import numpy as np

from hdrmerge.imaging.arrays import Codes, Floats, Mask, Matrix
from hdrmerge.imaging.clipping import Levels
from hdrmerge.imaging.opcodes import Opcode
from hdrmerge.imaging.tags import Tags

# Decisions are made on proxies of at most this size, so their cost does not grow with the camera.
PROXY_PIXELS = 800_000

ExposureSource = Literal["option", "exif", "exposure.txt", "estimate"]


def proxy_factor(height: int, width: int) -> int:
    """Return the side of the square of pixels that one proxy pixel averages."""
    return min(math.ceil(math.sqrt(height * width / PROXY_PIXELS)), height, width)


def shrink(picture: Codes, factor: int) -> Codes:
    """Average squares of `factor` pixels, dropping what is left over at the right and bottom."""
    if factor == 1:
        return picture
    height, width = picture.shape[0] // factor, picture.shape[1] // factor
    whole = picture[: height * factor, : width * factor]
    if factor % 2 or factor == 2 or picture.dtype.kind == "f":
        return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    # OpenCV halves four times as fast as it reduces by more, but rounds ties up. The next step
    # works on inverted codes, so that its ties go down and the bias does not grow.
    return ~shrink(~shrink(whole, 2), factor // 2)


def rescale_homography(homography: Matrix, factor: float) -> Matrix:
    """Express a homography in the pixels of a picture that is `factor` times smaller."""
    centre = (factor - 1) / 2
    to_large = np.array([[factor, 0, centre], [0, factor, centre], [0, 0, 1]])
    return np.linalg.inv(to_large) @ homography @ to_large


@dataclass(frozen=True, eq=False)
class OnDisk:
    """Pixels that are not kept, because decoding them again costs less than holding them."""

    shape: tuple[int, ...]
    decode: Callable[[], Codes]


@dataclass(frozen=True, eq=False)
class Frame:
    """One exposure, as the sensor saw it: the orientation tag has not been applied."""

    name: str  # the path as given, or "frame 1" for an array
    full_size: Codes | OnDisk
    proxy: Codes
    tags: Tags = field(default_factory=Tags)
    encoding: str | None = None  # the response's name, where the format fixes it ("linear")
    to_rec709: Matrix | None = None  # from the linearised channels; None if they are Rec.709
    levels: Levels = field(default_factory=Levels)  # black and white, as the bracket shows them
    stops: float = 0.0  # exposure above the bracket's middle frame
    nd: float = 0.0  # stops of ND filter, as stated; `stops` has them taken off
    source: ExposureSource = "estimate"  # where `stops` came from
    gains: tuple[float, float, float] = (1, 1, 1)  # white-balance drift from the reference
    black_lift: Floats | None = None  # 256 x RGB: the linear value that each code has too much
    has_data: Mask | None = None  # at full size; False where transparent. None if nothing is
    homography: Matrix | None = None  # the reference's (x, y) to this frame's; None if unmoved
    opcodes: tuple[Opcode, ...] = ()  # what a DNG prescribes; they are applied to the merge

    @classmethod
    def of(cls, name: str, pixels: Codes, tags: Tags | None = None) -> Self:
        """Make a frame, and its proxy, from pixels."""
        return cls(name, pixels, shrink(pixels, proxy_factor(*pixels.shape[:2])), tags or Tags())

    @property
    def pixels(self) -> Codes:
        """C-contiguous, with three channels."""
        assert not isinstance(self.full_size, OnDisk), "Only the `decoded` frame has pixels."
        return self.full_size

    def decoded(self) -> Self:
        """Return the frame with its pixels in memory."""
        held = self.full_size
        return replace(self, full_size=held.decode()) if isinstance(held, OnDisk) else self

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of `pixels`."""
        return self.full_size.shape[0], self.full_size.shape[1]

    @cached_property
    def factor(self) -> int:
        """How many times smaller than the picture the proxy is."""
        return max(self.shape) // max(self.proxy.shape[:2])

    @cached_property
    def is_grey(self) -> bool:
        return bool((self.proxy == self.proxy[..., :1]).all())

    @cached_property
    def proxy_has_data(self) -> Mask | None:
        """`has_data` at the proxy's size: where all that a pixel averages has data."""
        if self.has_data is None:
            return None
        return np.asarray(shrink(self.has_data * np.uint8(255), self.factor) == 255)

    @property
    def top_code(self) -> int:
        return int(np.iinfo(self.proxy.dtype).max)

    @property
    def exposure(self) -> Floats:
        """For each channel, the linear value that this frame records of radiance 1."""
        return np.asarray(self.gains, np.float32) * np.float32(2.0**self.stops)

    def clipped(self, codes: Codes) -> Mask:
        """Tell which of these pixels of the frame, or of its proxy, clip in any channel."""
        return self.levels.clipped(codes / np.float32(self.top_code))

    def aligned_proxy(self) -> tuple[Codes, Mask]:
        """Return the proxy in the reference's geometry, and where it has data."""
        height, width = self.proxy.shape[:2]
        has_data = self.proxy_has_data
        covered = (
            np.ones((height, width), np.uint8) if has_data is None else has_data.view(np.uint8)
        )
        if self.homography is None:
            return self.proxy, covered.view(bool)
        matrix = rescale_homography(self.homography, self.factor)
        size, inverse = (width, height), cv2.WARP_INVERSE_MAP
        proxy = cv2.warpPerspective(
            self.proxy, matrix, size, None, inverse | cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
        )
        return proxy, cv2.warpPerspective(covered, matrix, size, None, inverse).view(bool)


def least_filtered(frames: Sequence[Frame]) -> list[Frame]:
    """Return the frames that set the scale: without --nd, all of them."""
    least = min(frame.nd for frame in frames)
    return [frame for frame in frames if frame.nd == least]


def middle_frame(frames: Sequence[Frame]) -> Frame:
    """Take frames from dark to bright, and return the one that clips at 1.0."""
    plain = least_filtered(frames)
    return plain[(len(plain) - 1) // 2]


@dataclass(frozen=True, eq=False)
class Bracket:
    """Frames of one scene and one size, from dark to bright."""

    frames: tuple[Frame, ...]
    reference_index: int
    equirectangular: bool = False
    warnings: tuple[str, ...] = ()
    parallax: bool = False  # whether most of the detail lies off the homographies, or moved

    @property
    def reference(self) -> Frame:
        """The frame whose geometry and moment the result shows."""
        return self.frames[self.reference_index]

    @property
    def sides(self) -> tuple[range, range]:
        """The indices of the darker and of the brighter frames, outwards from the reference."""
        index = self.reference_index
        return range(index - 1, -1, -1), range(index + 1, len(self.frames))

    @property
    def on_disk(self) -> bool:
        return any(isinstance(frame.full_size, OnDisk) for frame in self.frames)

    def warn(self, *messages: str) -> Self:
        return replace(self, warnings=self.warnings + messages)
