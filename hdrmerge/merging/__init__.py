"""From a calibrated bracket to radiance: alignment, deghosting and the blend."""

from hdrmerge.merging.align import align

__all__ = ["align"]
