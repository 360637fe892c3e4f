"""A first guess at large motion, from which the MRF starts."""

import cv2
import numpy as np

from hdrmerge.arrays import Floats
from hdrmerge.merging.compare import Pair
from hdrmerge.merging.tune import P

SMALLEST_SIDE = 32  # OpenCV's flow needs room for its patches.


def optical_flow(pair: Pair, size: tuple[int, int]) -> Floats:
    """Return the coarse-to-fine flow from guide to frame, in proxy pixels, at (width, height)."""
    if min(size) < SMALLEST_SIDE:
        return np.zeros((size[1], size[0], 2), np.float32)
    guide, frame, cap = (
        cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        for picture in (pair.guide, pair.frame, pair.cap)
    )
    frame = np.minimum(frame, cv2.dilate(cap, np.ones((15, 15), np.uint8))[..., None])
    guide, frame = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (guide, frame))
    gain = 255 / max(float(guide.max()), 64)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(P.fs - 1)
    search.setPatchStride(P.stride)
    search.setVariationalRefinementIterations(P.vr)
    flow = search.calc(*(cv2.convertScaleAbs(grey, alpha=gain) for grey in (guide, frame)), None)
    return flow * np.float32(pair.cap.shape[1] / size[0])
