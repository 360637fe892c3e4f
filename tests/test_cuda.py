"""CUDA against the CPU. These skip where there is no GPU."""

import copy
import logging
import re

import numpy as np
import pytest
import torch
from networks import CPU, random_network, render, stack_of
from scenes import make_bracket, photograph, room, stops_off

from hdrmerge.network import devices, plan, weights
from hdrmerge.network.architecture import ARCHITECTURES
from hdrmerge.network.loaded import LoadedNetwork

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

CUDA = torch.device("cuda")
shipped = pytest.mark.parametrize("name", ["compact", "full"])


@pytest.fixture
def triton():
    if not devices.can_compile(CUDA):
        pytest.skip("needs Triton, a C compiler and an Ampere or later card")


def on_both(shot, name):
    return [shot.merge(method="ahdrnet", weights=name, device=each) for each in ("cuda", "cpu")]


@shipped
def test_cuda_scores_as_the_cpu_does(name):
    shot = make_bracket(size=(191, 257), moving=True, shake=2, noise=0.01)
    cuda, cpu = on_both(shot, name)
    assert shot.psnr_mu(cuda) == pytest.approx(shot.psnr_mu(cpu), abs=0.05)


@shipped
def test_twenty_stops_do_not_overflow_half_precision(name, caplog):
    caplog.set_level(logging.INFO, "hdrmerge")
    stops = range(-10, 11, 4)
    scene = room(96, 160) * np.geomspace(1e-3, 1e4, 96)[:, None, None]
    views = [np.roll(scene, stop // 2, axis=1) for stop in stops]
    cuda, cpu = on_both(photograph(views, stops), name)
    assert "on CUDA" in caplog.text and "Half precision failed" not in caplog.text
    assert np.percentile(stops_off(cuda, cpu), 99) < 0.02


def test_the_papers_direct_output_agrees_with_the_cpu():
    stack = stack_of(make_bracket(size=(65, 97), moving=True))
    cuda, cpu = (
        render(stack, LoadedNetwork(random_network(ARCHITECTURES["paper"]), device))
        for device in (CUDA, CPU)
    )
    np.testing.assert_allclose(cuda, cpu, atol=0.03)


def test_tritons_blocks_pass_their_trial(triton, caplog):
    caplog.set_level(logging.INFO, "hdrmerge")
    LoadedNetwork(weights.load("full"), CUDA)
    assert "Triton does not work" not in caplog.text


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (37, 53), (128, 256)])
@torch.inference_mode()
def test_the_fused_dense_block_equals_the_plain_one(triton, size):
    from hdrmerge.network.fused import FusedDenseBlock

    plain = random_network(ARCHITECTURES["full"]).blocks[0].to(CUDA)
    half = copy.deepcopy(plain).to(torch.float16, memory_format=torch.channels_last)
    features = torch.randn(1, 64, *size, device=CUDA).to(memory_format=torch.channels_last)
    result = FusedDenseBlock(half)(features.half())
    torch.testing.assert_close(result.float(), plain(features), rtol=0.01, atol=0.01)


def test_tiles_from_several_threads_equal_the_whole(monkeypatch):
    stack = stack_of(make_bracket(size=(401, 603), moving=True, shake=2))
    runner = LoadedNetwork(weights.load("full"), CUDA)
    whole = render(stack, runner)
    monkeypatch.setattr(plan, "TILE_SHAPE", (96, 128))
    assert stops_off(render(stack, runner), whole).max() < 0.05


def test_the_command_takes_the_gpu_and_says_so(hdrmerge, tmp_path):
    make_bracket(size=(72, 96), moving=True).write(tmp_path / "room")
    result = hdrmerge("merge", "room", "--method", "ahdrnet")
    assert result.exit_code == 0
    assert "on CUDA" in result.stderr


def test_a_few_training_steps_give_weights_that_the_cpu_can_use(hdrmerge, tmp_path):
    shot = make_bracket(size=(64, 96), moving=True, noise=0.03, gamma=2.2, dtype=np.uint16)
    shot.write_kalantari(tmp_path / "scene")
    options = "--steps", 100, "--batch", 4, "--crop", 32, "--workers", 1, "--device", "cuda"
    result = hdrmerge("train", "scene", "-o", "mine.safetensors", *options)
    assert result.exit_code == 0, result.stderr
    assert float(re.findall(r"([-+][\d.]+) dB against mrf", result.stderr)[-1]) > 0
    assert np.isfinite(shot.merge(method="ahdrnet", weights="mine.safetensors", device="cpu")).all()
