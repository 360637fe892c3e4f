"""AHDRNet itself, and its inference over whole brackets."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import CPU, inputs_of, random_network, render, stack_of, tiny
from scenes import bracket_of, make_bracket, photograph, room, stops_off, texture, with_ball

from hdrmerge import Options, ResourceError, merge
from hdrmerge.evaluation import score
from hdrmerge.imaging.bracket import Frame
from hdrmerge.imaging.response import Response, srgb
from hdrmerge.merging.render import render as classical
from hdrmerge.merging.stack import Stack
from hdrmerge.network import plan
from hdrmerge.network.architecture import ARCHITECTURES
from hdrmerge.network.loaded import LoadedNetwork
from hdrmerge.network.model import AHDRNet
from hdrmerge.network.shipped import locate
from hdrmerge.network.weights import load

shipped = pytest.mark.parametrize("weights", ["compact", "full"])
every_kind = pytest.mark.parametrize(
    "architecture", [tiny(), tiny(shrink=2), tiny(head="direct")], ids=["plain", "shrunk", "direct"]
)


def by_network(shot, weights="compact", **options):
    return shot.merge(method="ahdrnet", weights=weights, device="cpu", **options)


class CrampedRunner(LoadedNetwork):
    """Runs out of memory on more than `most_pixels`."""

    def __init__(self, model, most_pixels):
        super().__init__(model, CPU)
        self.most_pixels, self.tiles, self.refusals = most_pixels, 0, 0

    def forward(self, planes, clip_levels):
        if planes[0, 0].numel() > self.most_pixels:
            self.refusals += 1
            raise torch.OutOfMemoryError
        self.tiles += 1
        return super().forward(planes, clip_levels)


class DoublingRunner(LoadedNetwork):
    """Answers with twice the classical merge, which shows the network's share of each pixel."""

    pixels = 0

    def forward(self, planes, clip_levels):
        self.pixels += planes[0, 0].numel()
        return 2 * planes[:, :3]


def test_the_papers_size_has_the_papers_parameters():
    def conv(inputs, outputs, side=3):
        return (inputs * side**2 + 1) * outputs

    attention = conv(128, 64) + conv(64, 64)
    block = sum(conv(64 + 32 * i, 32) for i in range(6)) + conv(256, 64, 1)
    tail = conv(192, 64) + conv(64, 64) + conv(64, 3)
    expected = conv(6, 64) + 2 * attention + conv(192, 64) + 3 * block + tail
    assert sum(p.numel() for p in AHDRNet(ARCHITECTURES["paper"]).parameters()) == expected


def reach(architecture):
    """Return how far to its left and right lie the inputs that some pixel depends on."""
    planes, levels = inputs_of(photograph([room(6, 200).clip(max=0.15)] * 3, (-2, 0, 2)))
    result = random_network(architecture)(planes.requires_grad_(), levels)
    distances = []
    for x in (100, 101):
        (gradient,) = torch.autograd.grad(result[..., x].sum(), planes, retain_graph=True)
        distances.append((gradient.ne(0).any(dim=(0, 1, 2)).nonzero() - x).abs().max())
    return max(distances)


def test_the_papers_size_sees_43_pixels_around():
    assert reach(ARCHITECTURES["paper"]) == 43


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_no_network_sees_further_than_its_stated_radius(name):
    assert reach(ARCHITECTURES[name]) <= ARCHITECTURES[name].radius


def test_a_correction_starts_from_the_classical_merge():
    shot = make_bracket(size=(64, 96), moving=True)
    stack = stack_of(shot)
    result = render(stack, LoadedNetwork(AHDRNet(ARCHITECTURES["compact"]), CPU))
    assert np.median(stops_off(result, classical(stack))) < 0.03


@every_kind
def test_tiled_equals_whole(architecture, monkeypatch):
    stack = stack_of(make_bracket(size=(151, 203), moving=True, shake=2))
    runner = CrampedRunner(random_network(architecture), most_pixels=np.inf)
    whole = render(stack, runner)
    assert np.median(stops_off(whole, classical(stack))) > 0.005  # The network has had its say.
    monkeypatch.setattr(plan, "CPU_TILE_SHAPE", (48, 80))
    monkeypatch.setattr(plan, "TILE_SHAPE", (48, 80))
    tiled = render(stack, runner)
    # A warp that starts at another corner can round a stray pixel to the next code.
    assert np.isclose(tiled, whole, rtol=1e-3, atol=1e-5).mean() > 0.9999
    np.testing.assert_allclose(tiled, whole, rtol=0.01, atol=1e-5)
    assert runner.tiles > 10


@every_kind
def test_a_device_that_runs_out_of_memory_gets_smaller_tiles(architecture, monkeypatch):
    monkeypatch.setattr(plan, "FEATHER", 40)  # so that the network takes the whole picture
    stack = stack_of(make_bracket(size=(201, 301), moving=True))
    model = random_network(architecture)
    cramped = CrampedRunner(model, most_pixels=25_000)
    result = render(stack, cramped)
    assert cramped.refusals > 1
    np.testing.assert_allclose(
        result, render(stack, LoadedNetwork(model, CPU)), rtol=1e-3, atol=1e-5
    )


@pytest.mark.parametrize(("twist", "redder"), [(0, 1.5), (1, 1)])
def test_a_camera_that_twists_its_colours_keeps_the_classical_merges(twist, redder):
    class ReddeningRunner(LoadedNetwork):
        def forward(self, planes, clip_levels):
            return planes[:, :3] * torch.tensor([3, 2, 2])[:, None, None]

    shot = make_bracket(size=(96, 128), moving=True)
    stack = stack_of(shot)
    stack = replace(stack, tables=[replace(each, twist=twist) for each in stack.tables])
    result = render(stack, ReddeningRunner(random_network(tiny()), CPU))
    red, green, _ = np.median((result / classical(stack))[shot.moved], axis=0)
    assert red / green == pytest.approx(redder, rel=0.02)
    assert green > 1.9


def test_a_device_with_no_memory_at_all_is_an_error():
    with pytest.raises(ResourceError, match="too little free memory"):
        render(stack_of(make_bracket(moving=True)), CrampedRunner(random_network(tiny()), 0))


def test_on_a_large_picture_the_cpu_takes_what_moves_and_leaves_no_seam(monkeypatch):
    limits = {"CPU_WHOLE_PIXELS": 0, "CPU_TILE_SHAPE": (192, 192)}
    for name, value in limits.items():  # so that a small picture counts as large
        monkeypatch.setattr(plan, name, value)
    shot = make_bracket(size=(480, 640), moving=True)
    stack, runner = stack_of(shot), DoublingRunner(random_network(tiny()), CPU)
    share = (render(stack, runner) / classical(stack))[..., 1] - 1
    assert runner.pixels < share.size * 2 / 3
    shown = shot.moved & (shot.truth.max(axis=2) < 0.2)  # Elsewhere a frame may clip the ball.
    assert (share[shown] > 0.99).mean() > 0.98
    assert max(np.abs(np.diff(share, axis=axis)).max() for axis in (0, 1)) < 0.15
    np.testing.assert_allclose(share[:, :100], 0, atol=1e-6)


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 300), (300, 1), (33, 35), (65, 1031)])
def test_tiny_odd_and_thin_pictures(size):
    scene = 0.1 * room(*size).clip(0.1, 2)
    shot = photograph([scene] * 3, (-2, 0, 2))
    runner = LoadedNetwork(
        random_network(tiny(shrink=2, head="direct")), CPU
    )  # It takes still parts too.
    for result in (render(stack_of(shot), runner), by_network(shot)):
        assert (result.shape, result.dtype) == ((*size, 3), np.float32)
        assert np.isfinite(result).all()
    assert np.median(stops_off(result, scene)) < 0.1


@pytest.mark.parametrize(
    ("stops", "reference"),
    [
        ((0, 2), 0),
        ((0, 2), 1),
        ((-2, 0, 2), 0),
        ((-2, 0, 2), 2),
        ((-3.3, -0.7, 0, 0, 4), 2),
        ((np.arange(32) - 15) / 4, 15),
    ],
)
def test_any_count_of_frames_any_steps_and_any_reference(stops, reference):
    views = [with_ball(room(73, 97), time) for time in np.linspace(-1, 1, len(stops))]
    shot, truth = photograph(views, stops), views[reference]
    within = truth.max(axis=2) < 0.7 * 2.0 ** -stops[0]
    result = by_network(shot, reference=reference)
    assert np.percentile(stops_off(result, truth)[within], 95) < 0.2
    assert not np.allclose(result, shot.merge(reference=reference))


@pytest.mark.parametrize("reference", [0, 2])
def test_the_correction_does_not_depend_on_which_frame_sets_the_scale(reference):
    bracket = replace(
        bracket_of(make_bracket(size=(96, 128), moving=True)), reference_index=reference
    )
    stops = bracket.reference.stops
    frames = tuple(replace(frame, stops=frame.stops - stops) for frame in bracket.frames)
    network = LoadedNetwork(load("compact"), CPU)
    as_merged, as_trained = (
        render(Stack.deghosted(each, Response.of(srgb), keep_moment=True), network)
        for each in (bracket, replace(bracket, frames=frames))
    )
    assert np.percentile(stops_off(as_merged * 2**stops, as_trained), 99) < 0.01


@shipped
def test_the_shipped_weights_show_no_seam_between_tiles(weights, monkeypatch):
    stack = stack_of(make_bracket(size=(64, 200), moving=True))
    network = LoadedNetwork(load(weights), CPU)
    whole = render(stack, network)
    monkeypatch.setattr(plan, "CPU_TILE_SHAPE", (64, 100))
    assert stops_off(render(stack, network), whole)[:, 96:104].mean() < 0.0005


@shipped
def test_twenty_stops_are_never_clamped(weights):
    stops = range(-10, 11, 2)
    lighting = np.geomspace(2e-4, 200, 160)[:, None]
    scene = texture(np.random.default_rng(0), 64, 160) * lighting
    views = [scene.copy() for _ in stops]
    for time, view in enumerate(views):  # A shadow passes over the whole range.
        view[4 * time :][:16] /= 4
    shot = photograph(views, stops)
    result, mrf = by_network(shot, weights), shot.merge()
    assert np.isfinite(result).all()
    # Where the reference clips, the shadow's place is unknown: mrf itself is 24 % off there.
    np.testing.assert_allclose(np.median(result / shot.truth, axis=(0, 2)), 1, atol=0.3)
    for end in (np.s_[:, :20], np.s_[:, -20:]):
        assert not np.allclose(result[end], mrf[end])  # The network has had its say.


@settings(max_examples=25)
@given(
    steps=st.lists(st.floats(0.1, 8), min_size=2, max_size=5),
    level=st.floats(-14, 8),
    contrast=st.floats(0, 8),
    noise=st.sampled_from([0, 0.2]),
)
def test_any_bracket_gives_finite_light(steps, level, contrast, noise):
    stops = np.cumsum(steps) - np.mean(np.cumsum(steps))
    views = [2**level * (5 * with_ball(room(40, 56), t)) ** contrast for t in range(len(stops))]
    result = by_network(photograph(views, stops, noise=noise))
    assert np.isfinite(result).all()
    assert result.min() >= 0


@shipped
@pytest.mark.parametrize(
    ("stops", "noise", "shake"),
    [((-2, 0, 2), 0.004, 0), ((-2, 0, 2), 0.004, 2), ((-4, -2, 0, 2, 4), 0.03, 1)],
)
def test_a_still_scene_keeps_its_light_and_colour(weights, stops, noise, shake):
    scene = room(96, 128)
    scene[20:26, 80:86] = 1000  # a lamp that clips in every frame
    views = [np.roll(scene, shake * stop, axis=0) for stop in stops]
    shot = photograph(views, stops, noise=noise)
    network, static = (
        np.lib.stride_tricks.sliding_window_view(picture, (32, 32), (0, 1))[::4, ::4].mean((3, 4))
        for picture in (by_network(shot, weights), shot.merge(method="static"))
    )
    np.testing.assert_allclose(network, static, rtol=0.01)


@shipped
def test_a_grey_bracket_gets_no_colour(weights):
    shot = make_bracket(size=(96, 128), moving=True, noise=0.02)
    grey = [frame[..., 1] for frame in shot.frames]
    options = Options(method="ahdrnet", weights=weights, device="cpu", stops=shot.stops)
    result = merge(grey, options).pixels
    np.testing.assert_allclose(result[..., 0], result[..., 2], rtol=1e-5)
    assert not np.allclose(result, merge(grey, Options(stops=shot.stops)).pixels)


def test_a_black_reference_does_not_make_a_bracket_grey():
    shot = make_bracket((-16, 0, 2), size=(96, 128), moving=True)
    shot.frames[0][...] = 0
    result = shot.merge(method="ahdrnet", device="cpu", reference=0)
    assert np.abs(np.log(result[..., 0] + 1e-3) - np.log(result[..., 2] + 1e-3)).mean() > 0.05


@shipped
def test_the_shipped_weights_beat_mrf(weights):
    shot = make_bracket(size=(144, 192), moving=True, noise=0.02, seed=7)
    network, mrf = (score(r, shot.truth, 4) for r in (by_network(shot, weights), shot.merge()))
    assert network.psnr_mu > mrf.psnr_mu + 0.3
    assert network.psnr_l > mrf.psnr_l


def test_the_command_needs_no_weights_and_says_where_it_runs(hdrmerge, tmp_path):
    make_bracket(size=(72, 96), moving=True).write(tmp_path / "room")
    result = hdrmerge("merge", "room", "--method", "ahdrnet", "--device", "cpu", "--json")
    assert result.exit_code == 0
    assert "on the CPU" in result.stderr
    assert '"method": "ahdrnet"' in result.stdout


def test_the_network_sees_across_a_spheres_seam():
    shot = make_bracket(size=(64, 128), moving=True)
    bracket = replace(bracket_of(shot), equirectangular=True)
    frames = tuple(
        replace(Frame.of(f.name, np.roll(f.pixels, 64, axis=1)), stops=f.stops)
        for f in bracket.frames
    )
    runner = LoadedNetwork(random_network(tiny(head="direct")), CPU)
    result, turned = (
        render(Stack.still(each, Response.of(srgb)), runner)
        for each in (bracket, replace(bracket, frames=frames))
    )
    np.testing.assert_allclose(np.roll(turned, -64, axis=1), result, rtol=0.02)


def test_bfloat16_on_the_cpu_costs_no_quality(monkeypatch):
    shot = make_bracket(size=(96, 128), moving=True, noise=0.01)
    stack, model = stack_of(shot), load(locate("compact"))
    exact = render(stack, LoadedNetwork(model, CPU))
    monkeypatch.setattr("hdrmerge.network.devices._has_bfloat16", lambda: True)
    quick = render(stack, LoadedNetwork(model, CPU))
    assert not np.array_equal(quick, exact)
    assert shot.psnr_mu(quick) > shot.psnr_mu(exact) - 0.05
