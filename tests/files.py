"""Writers of the files that cameras and editors save, for tests and benchmarks."""

import struct
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

BAYER = np.array([[0, 1], [1, 2]])
X_TRANS = np.array(
    [
        ["RGB".index(c) for c in row]
        for row in ["GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG"]
    ]
)
XYZ_FROM_REC709 = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
SENSOR_FROM_XYZ = np.array([[0.67, -0.06, -0.10], [-0.43, 1.25, 0.20], [-0.09, 0.22, 0.57]])
GPANO = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description GPano:ProjectionType="equirectangular">'
    b"<GPano:FullPanoWidthPixels>64</GPano:FullPanoWidthPixels></rdf:Description></x:xmpmeta>"
)


def exif_block(orientation: int = 1, software: str = "", **photo: object) -> bytes:
    """Return EXIF with these tags, named as Pillow names them, in the photo's directory."""
    exif = Image.Exif()
    exif.update({Base.Make: "Testcam", Base.Model: "One", Base.Orientation: orientation})
    exif[Base.Software] = software
    if photo:
        exif[IFD.Exif] = {Base[name]: value for name, value in photo.items()}
    return exif.tobytes()


def icc_profile(corners: tuple[float, ...], gamma: float = 2.2) -> bytes:
    """Return a matrix profile with these red, green and blue chromaticities, and a D65 white."""
    primaries = [number for x, y in np.reshape(corners, (3, 2)) for number in (x, y, 1)]
    return imagecodecs.cms_profile(
        "rgb", whitepoint=(0.3127, 0.3290, 1), primaries=primaries, gamma=gamma
    )


def write_heic(path: Path, pixels: np.ndarray, **options: object) -> Path:
    """Write without loss; uint16 pixels are stored with 10 bits."""
    mode = "RGB" if pixels.dtype == np.uint8 else "RGB;16"
    heif = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    heif.save(path, quality=-1, chroma=444, matrix_coefficients=0, **options)
    return path


def write_exr(path: Path, pixels: np.ndarray, name: str = "RGB", **attributes: object) -> Path:
    OpenEXR.File(attributes, {name: np.ascontiguousarray(pixels)}).write(str(path))
    return path


@dataclass(frozen=True, eq=False)
class Camera:
    """A sensor that saves DNG. Grey of radiance 1 takes its green to the stated white level."""

    pattern: np.ndarray | None = None  # None gives linear DNG
    black: int = 512
    white: int = 16_383
    clips_at: int = 15_800
    neutral: tuple[float, float, float] = (0.48, 1.0, 0.66)  # its response to grey
    border: int = 0  # around the default crop
    orientation: int = 1
    noise: float = 0.0  # the deviation at the white level

    def counts(self, radiance: np.ndarray, seed: int = 0) -> np.ndarray:
        matrix = SENSOR_FROM_XYZ @ XYZ_FROM_REC709
        matrix *= np.divide(self.neutral, matrix.sum(axis=1))[:, None]
        edges = [(self.border, self.border)] * 2 + [(0, 0)]
        light = np.pad(radiance, edges, mode="edge") @ matrix.T.astype(np.float32)
        if self.pattern is not None:
            tiled = np.pad(self.pattern, [(0, side) for side in light.shape[:2]], mode="wrap")
            colours = tiled[: light.shape[0], : light.shape[1], None]
            light = np.take_along_axis(light, colours, axis=2)[..., 0]
        if self.noise:
            grain = np.random.default_rng(seed).standard_normal(light.shape, np.float32)
            light = light + grain * self.noise * np.sqrt(light.clip(0) + 0.003)
        counts = np.rint(self.black + light * (self.white - self.black))
        return counts.clip(0, self.clips_at).astype(np.uint16)

    def write(self, path: Path, radiance: np.ndarray, stops: float = 0, iso: int = 100) -> Path:
        """Photograph `radiance`; 0 stops is 1/64 s at ISO 100."""
        counts = self.counts(radiance * np.float32(2**stops), seed=abs(hash(stops)))
        tags = [
            (271, "s", 0, "Testcam"),
            (272, "s", 0, "Raw One"),
            (274, "H", 1, self.orientation),
            (33434, "2I", 1, _rationals([2**stops / 64 * 100 / iso])),
            (33437, "2I", 1, (8, 1)),
            (34855, "H", 1, iso),
            (50706, "B", 4, (1, 4, 0, 0)),
            (50708, "s", 0, "Testcam Raw One"),
            (50714, "H", 1, self.black),
            (50717, "H", 1, self.white),
            (50719, "H", 2, (self.border, self.border)),
            (50720, "H", 2, radiance.shape[1::-1]),
            (50721, "2i", 9, _rationals(SENSOR_FROM_XYZ.ravel())),
            (50728, "2I", 3, _rationals(self.neutral)),
            (50778, "H", 1, 21),  # The matrix is for D65.
        ]
        if self.pattern is not None:
            tags.append((33421, "H", 2, self.pattern.shape))
            tags.append((33422, "B", self.pattern.size, self.pattern.ravel().tolist()))
        layout = {"photometric": "cfa"}
        if self.pattern is None:
            layout = {"photometric": "linear_raw", "planarconfig": "contig"}
        tifffile.imwrite(path, counts, extratags=tags, metadata=None, software=False, **layout)
        return path

    def shoot(self, folder: Path, radiance: np.ndarray, stops: tuple = (-2, 0, 2)) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        return [self.write(folder / f"{n}.dng", radiance, stop) for n, stop in enumerate(stops, 1)]


def _rationals(numbers: np.ndarray | list | tuple) -> list[int]:
    fractions = [Fraction(number).limit_denominator(2**16) for number in numbers]
    return [part for fraction in fractions for part in fraction.as_integer_ratio()]


def claim_size(jpeg: Path, width: int, height: int) -> Path:
    """Change the size in a baseline JPEG's header, and nothing else."""
    data = bytearray(jpeg.read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0\x00\x11") + 5, height, width)
    jpeg.write_bytes(data)
    return jpeg
