"""The choices that shape a training run. Needs neither torch nor numpy."""

from dataclasses import dataclass

CPU_SIZES, GPU_SIZES = (8, 64), (16, 160)  # Crops in a batch, and their side.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each field is the `hdrmerge train` option of the same name."""

    size: str = "compact"
    start_from: str | None = None
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    crop: int | None = None
    workers: int | None = None
    seed: int = 0
    device: str = "auto"

    def crops(self, device_type: str) -> tuple[int, int]:
        """Return how many crops a step takes, and their side."""
        count, side = CPU_SIZES if device_type == "cpu" else GPU_SIZES
        return self.batch or count, self.crop or side

    def progress(self, steps: int, seconds: float) -> float:
        """Return the share of the run that is done; the nearer bound counts."""
        by_steps = steps / self.steps if self.steps else 0
        return max(by_steps, seconds / (60 * self.minutes) if self.minutes else 0)
