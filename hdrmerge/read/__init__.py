"""From files or arrays to frames: folder listing, headers, pixels and exposure.txt."""

from hdrmerge.read.folder import list_photos
from hdrmerge.read.formats import read_header, read_thumbnail
from hdrmerge.read.frames import Source, read_frames
from hdrmerge.read.header import Header
from hdrmerge.read.radiance import read_radiance

__all__ = [
    "Header",
    "Source",
    "list_photos",
    "read_frames",
    "read_header",
    "read_radiance",
    "read_thumbnail",
]
