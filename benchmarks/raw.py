"""Time a merge of three RAW frames against rawpy's own decoding plus a merge of JPEGs.

    python benchmarks/raw.py [MEGAPIXELS [ROUNDS]]

The merges are whole processes; the decoding is timed without Python's start-up. The three take
turns, and each one's best round counts. Exits with 1 if the RAW merge takes longer than the sum.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import rawpy

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import scenes
from files import BAYER, Camera

STOPS = (-2, 0, 2)
ENLARGEMENT = 4  # The scene is drawn small, which is quicker; noise is added at full size.


def write_brackets(root: Path, megapixels: int) -> list[Path]:
    """Write one scene to root/raw and root/jpeg, and return the RAW files."""
    unit = round((megapixels * 1e6 / 6) ** 0.5 / ENLARGEMENT)
    radiance = cv2.resize(scenes.room(2 * unit, 3 * unit), None, fx=ENLARGEMENT, fy=ENLARGEMENT)
    (root / "jpeg").mkdir()
    for number, stop in enumerate(STOPS):
        pixels = scenes.expose(radiance, stop, noise=0.004, seed=number)
        seconds = scenes.MIDDLE_SECONDS * 2**stop
        scenes.write_jpeg(root / "jpeg" / f"{number}.jpg", pixels, seconds, scenes.NOON)
    return Camera(BAYER, noise=0.004).shoot(root / "raw", radiance, STOPS)


def merge(folder: Path) -> None:
    output = folder.with_suffix(".exr")
    command = [sys.executable, "-m", "hdrmerge", "merge", folder, "-o", output, "--overwrite", "-q"]
    subprocess.run(command, check=True)


def decode(paths: list[Path]) -> None:
    for path in paths:
        with rawpy.imread(str(path)) as raw:
            raw.postprocess()


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(megapixels: int = 24, rounds: int = 3) -> int:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        paths = write_brackets(root, megapixels)
        jobs = (lambda: merge(root / "raw"), lambda: merge(root / "jpeg"), lambda: decode(paths))
        times = [[seconds(job) for job in jobs] for _ in range(rounds)]
    raw, jpeg, decoding = map(min, zip(*times, strict=True))
    print(f"3 x {megapixels} MP: merge from RAW {raw:.2f} s")
    print(f"budget {jpeg + decoding:.2f} s: merge from JPEG {jpeg:.2f} s, rawpy {decoding:.2f} s")
    return 1 if raw > jpeg + decoding else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
