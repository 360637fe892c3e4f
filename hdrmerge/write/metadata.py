"""What every file says about its picture, and that as EXIF and XMP."""

import html
import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from hdrmerge.radiance import Radiance
from hdrmerge.tags import Tags
from hdrmerge.write.levels import white_luminance
from hdrmerge.write.options import OutputOptions

SOFTWARE = "hdrmerge"
DATE_FORMAT = "%Y:%m:%d %H:%M:%S"  # shared by EXIF, OpenEXR and Radiance

_LONGEST_TEXT = 500  # characters; all tags together then fit in a JPEG segment of 64 KB
_LARGEST_ISO = 65535  # EXIF's ISO tag is a 16-bit number
_LARGEST_TERM = 2**31  # of a fraction in EXIF

# What the EXIF standard requires of every picture: upright, 72 dots an inch, sRGB.
_REQUIRED_TIFF: dict[int, object] = {
    Base.Orientation: 1,
    Base.XResolution: 72,
    Base.YResolution: 72,
    Base.ResolutionUnit: 2,
    Base.YCbCrPositioning: 1,
}
_REQUIRED_EXIF = {
    Base.ExifVersion: b"0232",
    Base.FlashPixVersion: b"0100",
    Base.ColorSpace: 1,
}

_NAMESPACES = {
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
}
# The GPano tags that place a picture on the sphere and aim its viewer.
_GPANO_SIZE = re.compile(r"(FullPano(Width|Height)|CroppedArea(ImageWidth|Left|Top))Pixels")
_GPANO_ANGLE = re.compile(r"((Pose|InitialView)(Heading|Pitch|Roll)|InitialHorizontalFOV)Degrees")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,9}(\.[0-9]{0,20})?")


@dataclass(frozen=True)
class Metadata:
    """Header facts that are safe to write: one-line text, and a position only on request."""

    tags: Tags
    equirectangular: bool
    white_luminance: float | None

    @classmethod
    def of(cls, radiance: Radiance, options: OutputOptions) -> Self:
        tags = radiance.tags
        safe = replace(
            tags,
            make=_one_line(tags.make),
            model=_one_line(tags.model),
            lens=_one_line(tags.lens),
            artist=_one_line(tags.artist),
            copyright=_one_line(tags.copyright),
            position=tags.position if options.keep_position else None,
        )
        return cls(safe, radiance.equirectangular, white_luminance(radiance, options))

    @property
    def date(self) -> str:
        return self.tags.taken.strftime(DATE_FORMAT) if self.tags.taken else ""

    @property
    def units(self) -> str:
        if self.white_luminance is None:
            return "Linear light; 1.0 is where the middle exposure clips"
        return f"Linear light; 1.0 is {self.white_luminance:.6g} cd/m2"

    def tiff_text(self) -> dict[int, bytes]:
        """Return the text tags that TIFF and EXIF have in common."""
        texts = {
            Base.Make: self.tags.make,
            Base.Model: self.tags.model,
            Base.Artist: self.tags.artist,
            Base.Copyright: self.tags.copyright,
            Base.DateTime: self.date,
        }
        return {int(tag): text.encode() for tag, text in texts.items() if text}

    def exif(self, height: int, width: int) -> bytes:
        """Return the EXIF block of an upright sRGB picture."""
        tags, exif = self.tags, Image.Exif()
        exif.update({**_REQUIRED_TIFF, **self.tiff_text(), Base.Software: SOFTWARE})
        offset = tags.utc_offset_s
        photo = {
            **_REQUIRED_EXIF,
            Base.ExifImageWidth: width,
            Base.ExifImageHeight: height,
            Base.DateTimeOriginal: self.date,
            Base.OffsetTimeOriginal: None if offset is None else _time_zone(offset),
            Base.LensModel: tags.lens.encode(),
            Base.FocalLength: _rational(tags.focal_length_mm),
            Base.ExposureTime: _rational(tags.seconds),
            Base.FNumber: _rational(tags.f_number),
            Base.ISOSpeedRatings: min(round(tags.iso or 0), _LARGEST_ISO),
        }
        exif[IFD.Exif] = {tag: value for tag, value in photo.items() if value}
        if tags.position:
            exif[IFD.GPSInfo] = _gps(*tags.position)
        return exif.tobytes()

    def properties(self, height: int, width: int) -> dict[str, object]:
        """Return the XMP properties of a picture of this size."""
        tags = self.tags
        found: dict[str, object] = {"xmp:CreatorTool": SOFTWARE}
        if tags.lens:
            found["aux:Lens"] = tags.lens
        if tags.taken:
            found["exif:DateTimeOriginal"] = tags.taken.isoformat(timespec="seconds")
        if tags.position:
            found["exif:GPSLatitude"] = _xmp_angle(tags.position[0], "NS")
            found["exif:GPSLongitude"] = _xmp_angle(tags.position[1], "EW")
        if self.equirectangular:
            found |= {f"GPano:{name}": text for name, text in _gpano(tags, height, width).items()}
        return found


def xmp(properties: dict[str, object], elements: str = "") -> bytes:
    """Return an XMP packet of simple `properties`, and of `elements` that are XML already."""
    used = {name.partition(":")[0] for name in properties}
    attributes = {f"xmlns:{prefix}": _NAMESPACES[prefix] for prefix in sorted(used)} | properties
    listed = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {listed}>{elements}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def _one_line(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(printable.split())[:_LONGEST_TEXT]


def _rational(number: float | None) -> IFDRational | None:
    if number is None:
        return None
    return IFDRational(Fraction(number).limit_denominator(int(_LARGEST_TERM / max(number, 1))))


def _time_zone(offset_s: int) -> str:
    hours, minutes = divmod(abs(offset_s) // 60, 60)
    return f"{'-' if offset_s < 0 else '+'}{hours:02}:{minutes:02}"


def _gps(north: float, east: float, altitude: float | None) -> dict[int, object]:
    found: dict[int, object] = {
        GPS.GPSVersionID: bytes([2, 3, 0, 0]),
        GPS.GPSLatitudeRef: "NS"[north < 0],
        GPS.GPSLatitude: _sexagesimal(north),
        GPS.GPSLongitudeRef: "EW"[east < 0],
        GPS.GPSLongitude: _sexagesimal(east),
    }
    if altitude is not None:
        found |= {GPS.GPSAltitudeRef: bytes([altitude < 0]), GPS.GPSAltitude: abs(altitude)}
    return found


def _sexagesimal(angle: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(angle) * 3600, 60)
    return *divmod(minutes, 60), seconds


def _xmp_angle(angle: float, sides: str) -> str:
    degrees, minutes = divmod(abs(angle) * 60, 60)
    return f"{degrees:.0f},{minutes:.6f}{sides[angle < 0]}"


def _gpano(tags: Tags, height: int, width: int) -> dict[str, object]:
    """Return the camera's GPano tags, scaled to this picture, or else a full sphere's."""
    given = {name: text for name, text in tags.gpano if _DECIMAL.fullmatch(text)}
    sizes = {name: float(text) for name, text in given.items() if _GPANO_SIZE.fullmatch(name)}
    scale = width / (sizes.get("CroppedAreaImageWidthPixels") or width)
    return {
        "UsePanoramaViewer": "True",
        "FullPanoWidthPixels": width,
        "FullPanoHeightPixels": max(height, width // 2),
        "CroppedAreaLeftPixels": 0,
        "CroppedAreaTopPixels": max(0, (width // 2 - height) // 2),
        **{name: text for name, text in given.items() if _GPANO_ANGLE.fullmatch(name)},
        **{name: round(size * scale) for name, size in sizes.items()},
        "ProjectionType": "equirectangular",
        "CroppedAreaImageWidthPixels": width,
        "CroppedAreaImageHeightPixels": height,
    }
