"""A run's state, and the checkpoint from which it resumes."""

import json
import time
from dataclasses import asdict
from pathlib import Path

import torch

from hdrmerge.network import weights
from hdrmerge.network.architecture import ARCHITECTURES
from hdrmerge.network.devices import place
from hdrmerge.network.model import AHDRNet
from hdrmerge.network.training.optimiser import Optimiser
from hdrmerge.network.training.recipe import Recipe
from hdrmerge.runtime.errors import InputError
from hdrmerge.write import atomic


class Run:
    """A new run, or the one that `checkpoint` holds."""

    def __init__(self, recipe: Recipe, checkpoint: Path, device: torch.device) -> None:
        self._recipe, self._checkpoint = recipe, checkpoint
        torch.manual_seed(recipe.seed)
        state: dict[str, torch.Tensor] = {}
        notes: dict[str, str] = {}
        if checkpoint.exists():
            model, state, notes = weights.read(checkpoint, fix="Delete it to start again.")
            self._check_is_ours(notes)
        elif recipe.start_from:
            model = weights.load(recipe.start_from)
        else:
            model = AHDRNet(ARCHITECTURES[recipe.size])
        self.model = place(model, device)
        count, side = recipe.crops(device.type)
        self.optimiser = Optimiser(self.model, bool(recipe.start_from), count * side**2)
        self.optimiser.restore(state)
        self.steps = int(notes.get("steps", 0))
        self.seconds = float(notes.get("seconds", 0))
        self._last_step: float | None = None

    def step(self) -> None:
        """Apply the gradients. The clock starts at the first step, after loading and compiling."""
        self.optimiser.step(self.steps, self.progress)
        now = time.monotonic()
        self.steps, self.seconds = self.steps + 1, self.seconds + now - (self._last_step or now)
        self._last_step = now

    @property
    def progress(self) -> float:
        return min(self._recipe.progress(self.steps, self.seconds), 1)

    def save_checkpoint(self) -> None:
        content = weights.serialise(self.model, self._notes(), self.optimiser.state())
        atomic.write(self._checkpoint, content, overwrite=True)

    def finish(self, output: Path, overwrite: bool) -> None:
        """Write the weights alone, and remove the checkpoint."""
        atomic.write(output, weights.serialise(self.model, self._notes()), overwrite)
        self._checkpoint.unlink(missing_ok=True)

    def _notes(self) -> dict[str, str]:
        recipe = asdict(self._recipe) | {"start_from": Path(self._recipe.start_from or "").name}
        return {
            "steps": str(self.steps),
            "seconds": f"{self.seconds:.0f}",
            "recipe": json.dumps(recipe),
        }

    def _check_is_ours(self, notes: dict[str, str]) -> None:
        theirs = json.loads(notes.get("recipe", "{}"))
        ours = {"size": self._recipe.size, "start_from": Path(self._recipe.start_from or "").name}
        if any(theirs.get(key) != value for key, value in ours.items()):
            raise InputError(
                f"{self._checkpoint} is from a run with another --size or --start-from. "
                "Repeat that run's options, or delete the file to start again."
            )
