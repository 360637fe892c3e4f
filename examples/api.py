"""Use hdrmerge from Python: python examples/api.py

Writes room.exr and room-preview.jpg in the current directory.
"""

from pathlib import Path

import numpy as np
from PIL import Image

import hdrmerge

bracket = Path(__file__).parent / "bracket"

# A folder or a list of files. The exposures come from their EXIF.
radiance = hdrmerge.merge(bracket)
outputs = hdrmerge.save(radiance, "room.exr")
print(f"Wrote {outputs.output}, whose brightest value is {radiance.pixels.max():.1f}")

# Arrays have no EXIF, so their exposures are given.
frames = [np.asarray(Image.open(path)) for path in sorted(bracket.glob("*.jpg"))]
radiance = hdrmerge.merge(frames, hdrmerge.Options(stops=(-3, 0, 3)))
print(f"Merged {len(frames)} arrays into {radiance.pixels.shape} {radiance.pixels.dtype}")

# The camera's response, from one or more brackets.
response = hdrmerge.calibrate([bracket]).response
print(f"Code 128 is {response.table(255)[128, 1]:.3f} of the clipping level")
