"""A small path tracer and the room that the example bracket shows. Not part of hdrmerge."""
