"""Which frame shows what: the reference, whole moving things, thin ones, and declared guesses."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import bracket_of, make_bracket, photograph, room, stops_off, texture

from hdrmerge import Options, merge
from hdrmerge.imaging.bracket import shrink
from hdrmerge.imaging.response import Response, srgb
from hdrmerge.merging.fine_motion import conflict_scales, without_fine_motion
from hdrmerge.merging.render import render
from hdrmerge.merging.stack import Stack

STOPS = -2, 0, 2
SRGB = Response.of(srgb)


def radiance_of(shot, **options):
    return merge(shot.frames, Options(stops=shot.stops, response="srgb", **options))


def tiles(height=242, width=330):
    """Return a scene with sharp edges all over."""
    levels = np.random.default_rng(0).uniform(0.03, 0.4, (height // 11, width // 11, 1))
    return levels.repeat(11, axis=0).repeat(11, axis=1).repeat(3, axis=2).astype(np.float32)


@pytest.mark.parametrize("streak", [(9, 1), (1, 7), (5, 5)])
def test_a_shaken_middle_frame_is_not_the_reference(streak):
    scene = tiles()
    shot = photograph([scene, cv2.blur(scene, streak), scene], STOPS)
    result = radiance_of(shot)
    assert result.reference == "frame 1"
    assert np.percentile(stops_off(result.pixels, scene), 95) < 0.25
    assert radiance_of(shot, reference=1).reference == "frame 2"


def test_one_blurred_thing_is_no_reason_to_leave_the_middle_frame():
    views = [tiles() for _ in STOPS]
    views[1][80:160, 100:200] = cv2.blur(views[1], (15, 1))[80:160, 100:200]
    assert radiance_of(photograph(views, STOPS)).reference == "frame 2"


def test_a_nearly_black_middle_frame_is_not_the_reference_and_still_sets_the_scale():
    scene = room() / 100
    result = radiance_of(photograph([scene] * 3, (-4, 0, 7)))
    assert result.reference == "frame 3"
    assert np.median(result.pixels / scene) == pytest.approx(1, abs=0.05)


def test_a_night_sky_is_no_reason_to_leave_the_middle_frame():
    scene = room()
    scene[:160] = 1e-5
    assert radiance_of(photograph([scene] * 3, (-3, 0, 3))).reference == "frame 2"


def curtain(phase):
    """Return a room with a bright curtain, whose folds are different in each `phase`."""
    scene, rng = room().clip(max=0.15), np.random.default_rng(phase)
    folds = cv2.resize(rng.uniform(-1, 1, (3, 10)), (120, 120), interpolation=cv2.INTER_CUBIC)
    scene[30:150, 100:220] = (1.1 * 2 ** folds.clip(-0.9, 1.4))[..., None]
    return scene


def test_a_moving_thing_that_clips_in_the_reference_comes_whole_from_one_frame():
    views, inside = [curtain(phase) for phase in range(3)], np.s_[36:144, 106:214]
    shot = photograph(views, STOPS)
    assert (stops_off(shot.merge(), views[0])[inside] > 0.2).mean() < 0.05
    kept, shown = shot.merge(reference=1)[inside], views[1][inside][..., 1] < 0.75
    assert np.percentile(stops_off(kept, views[1][inside])[shown], 95) < 0.2


@pytest.mark.parametrize("wall", [0.1, 0.6])  # The brighter frame clips the second.
def test_a_subject_that_is_mere_noise_in_the_darker_frame_comes_whole_from_the_brighter(wall):
    coat = 0.0008 * texture(np.random.default_rng(1), 150, 60)
    views = [room().clip(0.02, 0.2) for _ in range(2)]
    for view in views:
        view[30:, 40:170] = wall
    views[0][42:, 60:120], views[1][42:, 90:150] = coat, coat
    result = radiance_of(photograph(views, (0, 2), noise=0.002))
    assert (result.pixels[50:, 95:145] < 0.005).all()
    assert (result.pixels[50:, 65:85] > 0.8 * wall).all()


@settings(max_examples=5)
@given(sway=st.integers(4, 9), width=st.integers(1, 3), slope=st.integers(-40, 40))
def test_twigs_thinner_than_a_proxy_pixel_leave_no_ghost(sway, width, slope):
    def view(shift):
        scene = room(384, 512).clip(max=0.15)
        scene[:250] = 1.8
        for x in range(80, 440, 45):
            cv2.line(scene, (x + shift, 30), (x + shift + slope, 220), (0.02,) * 3, width)
        return scene

    views = [view(sway), view(0), view(-sway)]
    bracket = bracket_of(photograph(views, STOPS))
    frames = tuple(replace(frame, proxy=shrink(frame.pixels, 4)) for frame in bracket.frames)
    result = render(Stack.deghosted(replace(bracket, frames=frames), SRGB))[:240, :, 1]
    theirs, ours = (each[:240, :, 1] < 1 for each in views[:2])
    beside = cv2.dilate(ours.view(np.uint8), np.ones((3, 3))) > 0
    assert (result[theirs & ~beside] < 1.35).mean() < 0.03
    assert np.median(result[ours]) < 0.04


@pytest.mark.parametrize("width", [1, 2, 3])
def test_lettering_that_the_references_glare_swallows_is_not_taken_for_motion(width):
    sign = room(384, 512).clip(max=0.15)
    sign[100:250, 100:400] = 2.5
    lettered = sign.copy()
    for x in range(130, 380, 25):
        cv2.line(lettered, (x, 130), (x + 9, 220), (0.25,) * 3, width)
    still = Stack.still(bracket_of(photograph([lettered, sign, sign], STOPS)), SRGB)
    darker, reference = (still.layer(still.whole, index, None) for index in (0, 1))
    scales = conflict_scales(reference.tables, darker.tables)
    darker = without_fine_motion(darker, reference, scales, width=5)
    assert (darker.trust[110:240, 110:390] == 1).all()


def test_a_highlight_that_no_frame_measured_is_declared_with_its_share():
    views = [room() for _ in STOPS]
    views[0][30:90, 150:200] = 0.05
    (warning,) = [w for w in radiance_of(photograph(views, STOPS)).warnings if "estimate" in w]
    assert float(warning.split()[0]) == pytest.approx(100 * 60 * 50 / (192 * 256), rel=0.3)


def test_a_sun_of_one_pixel_that_clips_in_every_frame_gets_a_warning():
    scene = room(384, 768).clip(max=0.3)
    scene[100, 400] = 1e5
    warnings = radiance_of(photograph([scene] * 4, (-8, -4, 0, 4))).warnings
    assert any("clipped in every frame" in warning for warning in warnings)


@pytest.mark.parametrize("colour", [(1, 0.55, 0.25), (0.35, 0.6, 1), (1, 0.3, 0.7)])
def test_a_glow_goes_from_its_own_colour_to_white_through_no_other_hue(colour):
    y, x = np.indices((192, 256))
    radius = np.hypot(x - 128, y - 96)
    scene = np.float32(0.02 + (300 * np.exp(-radius / 12))[..., None] * colour)
    result = photograph([scene] * 3, STOPS, noise=0.001).merge()
    rings = np.array([result[(radius >= r) & (radius < r + 1)].mean(axis=0) for r in range(60)])
    low, middle, high = rings[:, np.argsort(colour)].T
    coloured, (least, between, most) = low < 0.8 * high, sorted(colour)
    hues = (middle - low)[coloured] / (high - low)[coloured]
    np.testing.assert_allclose(hues, (between - least) / (most - least), atol=0.12)
    np.testing.assert_allclose(rings[:20], 4, rtol=0.02)


@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_static_is_a_weighted_mean_of_what_the_frames_recorded(seed):
    shot = make_bracket(moving=True, noise=0.02, seed=seed)
    result = render(Stack.still(bracket_of(shot), SRGB))
    recorded = np.array([srgb(f / 255) / 2.0**s for f, s in zip(shot.frames, STOPS, strict=True)])
    measured = shot.frames[0].max(axis=2) < 240
    assert (result >= 0.999 * recorded.min(axis=0) - 1e-6)[measured].all()
    assert (result <= 1.001 * recorded.max(axis=0) + 1e-6)[measured].all()


@pytest.mark.parametrize("make", [Stack.still, Stack.deghosted])
@pytest.mark.parametrize("index", range(3))
def test_where_a_frame_has_no_data_the_others_fill_in(make, index):
    shot = make_bracket()
    shot.frames[index][:, :20] = 0, 0, 255
    bracket = bracket_of(shot)
    frames = list(bracket.frames)
    frames[index] = replace(frames[index], has_data=np.indices((192, 256))[1] >= 20)
    result = render(make(replace(bracket, frames=tuple(frames)), SRGB))
    assert np.percentile(stops_off(result, shot.truth)[:, :24], 95) < 0.35


def test_a_thing_that_crosses_a_spheres_seam_is_followed_as_it_is_anywhere():
    shot = make_bracket(size=(192, 384), moving=True, noise=0.015)
    turned = replace(shot, frames=[np.roll(frame, -172, axis=1) for frame in shot.frames])
    inside = shot.psnr_mu(shot.merge(equirectangular=True), shot.moved)
    across = shot.psnr_mu(np.roll(turned.merge(equirectangular=True), 172, axis=1), shot.moved)
    torn = shot.psnr_mu(np.roll(turned.merge(align=False), 172, axis=1), shot.moved)
    assert across > inside - 0.3
    assert across > torn
