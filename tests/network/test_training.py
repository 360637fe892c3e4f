"""`hdrmerge train`, at a tiny size on the CPU."""

import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from files import write_exr
from networks import CPU, inputs_of, random_network, tiny
from scenes import make_bracket, room

from hdrmerge.network import weights
from hdrmerge.network.architecture import ARCHITECTURES
from hdrmerge.network.training import loop, objective
from hdrmerge.network.training.optimiser import FURTHER_PIXELS, WARM_UP_STEPS, Optimiser
from hdrmerge.network.training.pool import Batch, Pool
from hdrmerge.network.training.recipe import Recipe
from hdrmerge.network.training.run import Run
from hdrmerge.network.training.samples import Material

OUTPUT = "mine.safetensors"
CHECKPOINT = f"{OUTPUT}.checkpoint"


@pytest.fixture
def train(hdrmerge, tmp_path):
    """Run the command. `images` holds HDR images, and `scenes` one in the Kalantari layout."""
    (tmp_path / "images").mkdir()
    for seed in range(2):
        write_exr(tmp_path / "images" / f"{seed}.exr", room(seed=seed))
    shot = make_bracket(size=(64, 96), moving=True, noise=0.03, gamma=2.2, dtype=np.uint16)
    shot.write_kalantari(tmp_path / "scenes" / "one")

    def run(*arguments):
        small = "--device", "cpu", "--workers", 1, "--batch", 4, "--crop", 32
        return hdrmerge("train", "-o", OUTPUT, *small, *arguments)

    return run


@pytest.fixture
def ctrl_c(monkeypatch):
    """Press Ctrl-C once, after this many steps."""

    def after(steps):
        calls, loss = itertools.count(), objective.loss

        def interrupted(*arguments):
            if next(calls) == steps:
                raise KeyboardInterrupt
            return loss(*arguments)

        monkeypatch.setattr(objective, "loss", interrupted)

    return after


def batch_of(shot):
    return Batch(*inputs_of(shot), torch.from_numpy(shot.truth).permute(2, 0, 1)[None])


def take_a_step(run, batch):
    objective.loss(run.model, batch).backward()
    run.optimiser.step(run.steps, 0)
    run.steps += 1


def test_a_short_run_on_kalantari_scenes_lowers_the_loss_on_another_scene(train, tmp_path):
    result = train("scenes", "--steps", 40)
    assert result.exit_code == 0
    assert float(re.findall(r"([-+][\d.]+) dB against mrf", result.stderr)[-1]) > 0
    unseen = make_bracket(size=(64, 96), moving=True, noise=0.03, seed=1)
    untrained = Run(Recipe(), tmp_path / CHECKPOINT, CPU).model
    before, after = (objective.loss(m, batch_of(unseen)) for m in (untrained, weights.load(OUTPUT)))
    assert after < 0.95 * before
    assert np.isfinite(unseen.merge(method="ahdrnet", weights=OUTPUT, device="cpu")).all()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["images", OUTPUT, "scenes"]


def test_a_seed_repeats_a_run_on_hdr_images(train):
    states = []
    for seed in (1, 1, 2):
        assert train("images", "--steps", 1, "--seed", seed, "--overwrite").exit_code == 0
        states.append(torch.nn.utils.parameters_to_vector(weights.load(OUTPUT).parameters()))
    assert torch.equal(states[0], states[1])
    assert not torch.equal(states[0], states[2])


def test_slow_validations_do_not_crowd_out_the_steps(train, monkeypatch):
    clock, scores = [0], objective.scores

    def slow_scores(*arguments):
        clock[0] += 100
        return scores(*arguments)

    monkeypatch.setattr(loop, "SAVE_SECONDS", -1)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(objective, "scores", slow_scores)
    assert re.findall(r"Step (\d+),", train("scenes", "--steps", 5).stderr) == ["1", "5"]


def test_trained_weights_move_less_in_smaller_steps():
    batch, moves = batch_of(make_bracket(size=(32, 32))), []
    for pixels in (FURTHER_PIXELS, FURTHER_PIXELS // 16):
        model = random_network(tiny()).to(memory_format=torch.channels_last)
        before = model.merge.weight.clone()
        objective.loss(model, batch).backward()
        Optimiser(model, trained=True, pixels=pixels).step(WARM_UP_STEPS, 0)
        moves.append((model.merge.weight - before).norm().item())
    assert moves[0] / moves[1] == pytest.approx(4, rel=0.02)


def test_the_same_command_resumes_after_ctrl_c(train, ctrl_c, tmp_path):
    ctrl_c(3)
    assert train("scenes", "--steps", 5).exit_code == 130
    assert (tmp_path / CHECKPOINT).exists() and not (tmp_path / OUTPUT).exists()

    other = train("scenes", "--steps", 5, "--size", "paper")
    assert other.exit_code == 3
    assert f"{CHECKPOINT} is from a run with another --size" in other.stderr

    resumed = train("scenes", "--steps", 5)
    assert resumed.exit_code == 0
    assert "from step 3" in resumed.stderr and "after 5 steps" in resumed.stderr
    assert not (tmp_path / CHECKPOINT).exists()


def test_minutes_bound_a_run_that_starts_from_other_weights(train, tmp_path):
    (tmp_path / "start.safetensors").write_bytes(weights.serialise(random_network(tiny()), {}))
    start = "--start-from", "start.safetensors"
    assert train("scenes", "--minutes", 0.005, "--steps", 10**9, *start).exit_code == 0
    assert weights.load(OUTPUT).architecture == tiny()


@pytest.mark.parametrize("size", ARCHITECTURES)
def test_a_checkpoint_is_under_16_mb_and_goes_on_as_the_run_would_have(tmp_path, size):
    recipe, path = Recipe(size=size), tmp_path / CHECKPOINT
    run, batch = Run(recipe, path, CPU), batch_of(make_bracket(size=(16, 16)))
    for _ in range(2):
        take_a_step(run, batch)
    run.save_checkpoint()
    assert path.stat().st_size < 16e6
    resumed = Run(recipe, path, CPU)
    for each in (run, resumed):
        take_a_step(each, batch)
    torch.testing.assert_close(
        resumed.model.state_dict(), run.model.state_dict(), rtol=0, atol=1e-7
    )


@pytest.mark.parametrize("head", ["direct", "correction"])
def test_training_moves_every_layer_and_lowers_the_loss(head):
    model = random_network(tiny(head=head)).to(memory_format=torch.channels_last)
    optimiser, batch = (
        Optimiser(model, trained=False, pixels=1024),
        batch_of(make_bracket(size=(32, 32))),
    )
    before, losses = [parameter.clone() for parameter in model.parameters()], []
    for step in range(WARM_UP_STEPS, WARM_UP_STEPS + 20):
        losses.append(objective.loss(model, batch))
        losses[-1].backward()
        optimiser.step(step, 0)
    assert losses[-1] < 0.9 * losses[0]
    assert not any(map(torch.equal, before, model.parameters()))


@pytest.mark.parametrize("variant", range(16))
def test_augmentation_keeps_the_inputs_with_their_truth(tmp_path, variant):
    shot = make_bracket(size=(48, 48), noise=0, gamma=2.2, dtype=np.uint16)
    pool = Pool(32, CPU, seed=0)
    pool.add(Material.load((shot.write_kalantari(tmp_path),)).crops((0,), 32))
    batch = pool.draw(8, variant)
    in_every_frame = (batch.truth.amax(dim=1, keepdim=True) < 0.2).expand_as(batch.truth)
    for first in (0, 3, 8, 13):  # the classical merge, then the three streams
        errors = (batch.planes[:, first : first + 3] / batch.truth)[in_every_frame] - 1
        assert errors.abs().mean() < 0.03


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("images", 2, "--minutes or --steps"),
        ("images --steps 0", 2, "--steps"),
        ("images --minutes nan --steps 1", 2, "--minutes"),
        ("images --steps 1 --crop 33", 2, "even"),
        ("images --steps 1 -o mine.pt", 2, ".safetensors"),
        ("images --steps 1 -o absent/mine.safetensors", 5, "absent"),
        ("images --steps 1 -o taken.safetensors", 5, "--overwrite"),
        ("images --steps 1 --start-from absent.pt", 3, "absent.pt"),
        ("absent --steps 1", 3, "absent"),
        ("images absent --steps 1", 3, "absent"),
        ("empty --steps 1", 3, ".exr or .hdr"),
        ("damaged --steps 1", 3, "cut.exr"),
        ("scenes unfinished --steps 1", 3, "unfinished"),
    ],
)
def test_bad_input_is_explained(train, tmp_path, arguments, code, words):
    for folder in ("empty", "damaged"):
        (tmp_path / folder).mkdir()
    (tmp_path / "damaged/cut.exr").write_bytes((tmp_path / "images/0.exr").read_bytes()[:999])
    (tmp_path / "taken.safetensors").write_text("mine")
    make_bracket(size=(32, 32), dtype=np.uint16).write_kalantari(tmp_path / "unfinished")
    (tmp_path / "unfinished/3.tif").unlink()
    before = set(tmp_path.iterdir())
    result = train(*arguments.split())
    assert result.exit_code == code
    assert words in result.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_damaged_checkpoint_is_named_with_its_fix(train, tmp_path):
    (tmp_path / CHECKPOINT).write_text("not a checkpoint")
    result = train("scenes", "--steps", 1)
    assert result.exit_code == 3
    assert CHECKPOINT in result.stderr
    assert "--weights" not in result.stderr  # `train` has no such option.
