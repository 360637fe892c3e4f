"""OpenCV's HDR pipeline, which removes no ghosts: MTB alignment, Debevec, Reinhard.

usage: python benchmarks/opencv_peer.py OUT.hdr JPEG...     (also writes OUT.jpg)
"""

import sys
from pathlib import Path

import cv2
import exifread
import numpy as np

output, *files = map(Path, sys.argv[1:])
pictures, seconds = [], np.empty(len(files), np.float32)
for index, file in enumerate(files):
    pictures.append(cv2.imread(file))
    with file.open("rb") as stream:
        seconds[index] = exifread.process_file(stream, details=False)["EXIF ExposureTime"].values[0]

cv2.createAlignMTB().process(pictures, pictures)
curve = cv2.createCalibrateDebevec().process(pictures, seconds)
merged = cv2.createMergeDebevec().process(pictures, seconds, curve)
cv2.imwrite(output, merged)
display = cv2.createTonemapReinhard(gamma=2.2).process(merged)
cv2.imwrite(output.with_suffix(".jpg"), cv2.convertScaleAbs(display, alpha=255))
