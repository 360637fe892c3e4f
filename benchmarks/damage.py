"""Run the command on thousands of damaged files, under a cap on time and memory.

    python benchmarks/damage.py [COUNT [FIRST_SEED]]

Prints each seed that ends in a traceback, a crash or a hang, and exits with 1 if there is one.
"""

import faulthandler
import multiprocessing
import os
import resource
import sys
import tempfile
from collections import Counter
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import damaged

SECONDS = 60  # for one case; the first may have to compile
MEMORY_BYTES = 4 * 2**30


def start_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=confine)


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    # Decoders written in C print their complaints themselves.
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run(sound: list[Path], seed: int, scratch: Path) -> str:
    faulthandler.dump_traceback_later(SECONDS, exit=True)
    return "refused" if damaged.run_case(sound, seed, scratch).exit_code else "read"


def main(count: int = 3000, first: int = 0) -> int:
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as root:
        sound = damaged.write_sound_files(Path(root, "sound"))
        worker = start_worker()
        for seed in range(first, first + count):
            try:
                outcomes[worker.submit(run, sound, seed, Path(root, "case")).result()] += 1
            except Exception as error:
                outcomes["failed"] += 1
                print(f"seed {seed} ({sound[seed % len(sound)].name}): {error!r}", flush=True)
                worker = start_worker() if isinstance(error, BrokenExecutor) else worker
        worker.shutdown()
    print(", ".join(f"{outcomes[name]} {name}" for name in ("read", "refused", "failed")))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
