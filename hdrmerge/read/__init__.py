"""From files or arrays to frames: folder listing, headers, pixels and exposure.txt."""

from hdrmerge.read.folder import list_photos, prefer_raw
from hdrmerge.read.formats import read_header, read_thumbnail
from hdrmerge.read.frames import Source, read_frames
from hdrmerge.read.header import Header
from hdrmerge.read.limits import memory_available, memory_needed
from hdrmerge.read.radiance import read_radiance

__all__ = [
    "Header",
    "Source",
    "list_photos",
    "memory_available",
    "memory_needed",
    "prefer_raw",
    "read_frames",
    "read_header",
    "read_radiance",
    "read_thumbnail",
]
