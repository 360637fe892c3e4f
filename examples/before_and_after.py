"""Draw the README's picture: the example bracket on the left, and its preview on the right.

usage: python examples/before_and_after.py OUT.jpg
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import hdrmerge
from hdrmerge.write import tonemap

GAP = 6

radiance = hdrmerge.merge(Path(__file__).with_name("bracket"))
after = tonemap(radiance, hdrmerge.OutputOptions())[..., ::-1]
height, width = after.shape[:2]
count = len(radiance.frames)
small_height = (height - GAP * (count - 1)) // count
size = width * small_height // height, small_height
before = np.full((height, size[0] + GAP, 3), 255, np.uint8)
for index, frame in enumerate(radiance.frames):
    small = cv2.resize(cv2.imread(frame.file), size, interpolation=cv2.INTER_AREA)
    before[index * (small_height + GAP) :][:small_height, : size[0]] = small
cv2.imwrite(sys.argv[1], np.hstack([before, after]), [cv2.IMWRITE_JPEG_QUALITY, 88])
