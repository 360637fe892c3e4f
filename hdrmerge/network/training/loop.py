"""The training loop: one code path for the CPU and for GPUs."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor

from hdrmerge.network.devices import choose_device, compiled, describe, memory_explained
from hdrmerge.network.model import AHDRNet
from hdrmerge.network.training import objective
from hdrmerge.network.training.pool import Batch, Pool
from hdrmerge.network.training.recipe import Recipe
from hdrmerge.network.training.run import Run
from hdrmerge.network.training.samples import CROPS, Material
from hdrmerge.network.training.supply import Supply
from hdrmerge.runtime.parallel import thread_count, thread_map
from hdrmerge.runtime.progress import track
from hdrmerge.write import atomic

log = logging.getLogger("hdrmerge")

SAVE_SECONDS = 60  # Between checkpoints. Each has a validation,
VALIDATION_SHARE = 0.1  # unless those would take more of the time than this.
REUSE = 8  # A crop is drawn at most about this often; if the workers lag, training waits.
VALIDATION_SCENES = 24


def train(folders: tuple[Path, ...], output: Path, recipe: Recipe, overwrite: bool = False) -> Run:
    """Train on what `folders` hold, and write the weights. An interrupted run is resumed."""
    atomic.check(output, overwrite)
    device = choose_device(recipe.device)
    material, held_out = Material.load(folders).split()
    run = Run(recipe, output.with_name(f"{output.name}.checkpoint"), device)
    count, side = recipe.crops(device.type)
    log.info("Training on %s, from step %d.", describe(device), run.steps)
    scenes = min(VALIDATION_SCENES, recipe.steps or VALIDATION_SCENES)  # A trial run starts sooner.
    validation = _validation_scenes(held_out, side, scenes, device)
    workers = recipe.workers or max(1, thread_count() - 1)
    with closing(Supply(material, (recipe.seed, run.steps), side, workers)) as supply:
        pool = Pool(side, device, recipe.seed + run.steps)
        batches = _batches(supply, pool, count, repeatable=recipe.minutes is None)
        try:
            with memory_explained(device, "give a smaller --batch or --crop"):
                _learn(run, batches, validation, compiled(objective.loss, device))
        except KeyboardInterrupt:
            run.save_checkpoint()
            log.info("Saved step %d. The same command resumes from there.", run.steps)
            raise
    _report(run, validation)
    run.finish(output, overwrite)
    return run


def _learn(
    run: Run,
    batches: Iterator[Batch],
    validation: list[Batch],
    loss: Callable[[AHDRNet, Batch], Tensor],
) -> None:
    saved, report_due = run.seconds, 0.0
    for percent in track(range(1, 101), "Training", 100):
        while run.progress < percent / 100:
            loss(run.model, next(batches)).backward()
            run.step()
            if run.seconds > saved + SAVE_SECONDS:
                run.save_checkpoint()
                saved = run.seconds
                if (started := time.monotonic()) >= report_due:
                    _report(run, validation)
                    report_due = started + (time.monotonic() - started) / VALIDATION_SHARE


def _batches(supply: Supply, pool: Pool, count: int, repeatable: bool) -> Iterator[Batch]:
    """Yield batches for ever. Unless they must be `repeatable`, take in all that is ready."""
    drawn = 0
    while True:
        drawn += count
        while pool.added < drawn / REUSE + 2 * CROPS or (supply.is_ready and not repeatable):
            pool.add(supply.take())
        yield pool.draw(count, variant=drawn // count)


def _validation_scenes(
    material: Material, side: int, count: int, device: torch.device
) -> list[Batch]:
    made = thread_map(
        lambda n: material.crops((n,), side), range(count), "Making validation scenes"
    )
    return [
        Batch.of(
            torch.tensor(c.planes, device=device),
            torch.tensor(c.clip_levels, device=device).expand(CROPS, 3),
        )
        for c in made
    ]


def _report(run: Run, validation: list[Batch]) -> None:
    network, classical = objective.scores(run.model, validation)
    log.info(
        "Step %d, %.1f min: validation PSNR-mu %.2f dB, %+.2f dB against mrf.",
        run.steps, run.seconds / 60, network, network - classical,
    )  # fmt: skip
