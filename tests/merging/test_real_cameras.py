"""Cameras that disagree with themselves: nothing is invented, and what moved still goes."""

from dataclasses import replace

import numpy as np
import pytest
from habits import EACH_HABIT, colourful_room, merged_by_both, stack_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import room, stops_off, with_ball

from hdrmerge.imaging.tags import Tags
from hdrmerge.merging.model_error import measure_model_error
from hdrmerge.merging.render import render
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tables import tables_of
from hdrmerge.synthesis import Habits
from hdrmerge.synthesis.camera import Camera

STOPS = -4, -2, 0, 2, 4


def share_wrong(result, truth, stops):
    """Return the share of pixels whose colour is off by `stops` of their highest channel."""
    return (np.abs(result - truth).max(axis=2) > (2**stops - 1) * truth.max(axis=2)).mean()


@pytest.mark.parametrize("habit", EACH_HABIT)
def test_no_habit_is_taken_for_motion(habit):
    stack = stack_of([colourful_room()] * 5, STOPS, EACH_HABIT[habit])
    for fields in stack.motion.fields.values():
        assert (fields.occluded | fields.displaced_pixels).mean() < 0.01


def more_wrong_than_static(seed, count):
    """Return the share of a still scene that `mrf` gets wrong, less `static`'s share."""
    scene, habits = colourful_room(seed=seed), Habits.random(np.random.default_rng(seed))
    stops = STOPS[(5 - count) // 2 :][:count]
    static, mrf = merged_by_both([scene] * count, stops, habits, seed)
    return share_wrong(mrf, scene, 0.3) - share_wrong(static, scene, 0.3)


@settings(max_examples=12)
@given(seed=st.integers(0, 1000), count=st.sampled_from([3, 5]))
def test_on_a_still_scene_mrf_is_never_much_worse_than_static(seed, count):
    # It keeps the rims that a camera's sharpening drew in the reference: up to 1 % of this scene.
    assert more_wrong_than_static(seed, count) < 0.015


def test_on_still_scenes_mrf_is_about_as_good_as_static():
    assert np.mean([more_wrong_than_static(seed, 5) for seed in range(12)]) < 0.003


@pytest.mark.parametrize("habit", EACH_HABIT)
def test_a_ghost_goes_whatever_the_habit(habit):
    views = [with_ball(room(), time) for time in (-1, 0, 1)]
    moved = np.any([(view != views[1]).any(axis=2) for view in views], axis=0)
    static, mrf = (
        (np.abs(np.log2(result[..., 1] / views[1][..., 1]))[moved & (views[1].max(2) < 0.5)] > 0.7)
        for result in merged_by_both(views, (-2, 0, 2), EACH_HABIT[habit])
    )
    assert static.mean() > 0.05
    assert mrf.mean() < static.mean() / 5


def model_error_of(habits):
    camera = Camera.random(np.random.default_rng(0), False, habits)
    y, x = np.indices((384, 512), np.float32)
    scene = 2 ** (x / 80 - 6)[..., None] * np.dstack([x**0, 0.3 + y / 900, 0.05 + y / 2000])
    bracket = stack_of([scene] * 5, STOPS, habits, Stack.still).bracket
    return measure_model_error(bracket, camera.response())


def test_the_models_error_is_measured_from_the_bracket():
    clean, twisted = model_error_of(Habits()), model_error_of(Habits(twist=0.5))
    assert clean.highlights < 0.015
    assert twisted.highlights > 0.05
    assert model_error_of(Habits(local_tone=0.2)).midtones > 0.1


def test_a_higher_iso_speed_lowers_a_frames_weight():
    stack = stack_of([room()] * 3, (-2, 0, 2), Habits(), Stack.still)
    response = Camera.random(np.random.default_rng(0), False, Habits()).response()
    frames = (*stack.bracket.frames[:2], replace(stack.bracket.frames[2], tags=Tags(iso=1600)))
    raised = tables_of(replace(stack.bracket, frames=frames), response)
    assert raised[2].noise[128] > 2.5 * stack.tables[2].noise[128]
    assert raised[2].weight[128] < stack.tables[2].weight[128] / 5
    assert np.array_equal(raised[1].weight, stack.tables[1].weight)


def test_no_contour_shows_where_one_frame_hands_over_to_the_next():
    ramp = np.geomspace(0.01, 3, 1024, dtype=np.float32)[None, :, None] * np.float32([1, 0.5, 0.05])
    scene = ramp.repeat(256, axis=0)
    result = render(stack_of([scene] * 3, (-2, 0, 2), Habits(twist=0.4, spill=0.3)))
    hue = np.log2(result[..., 1].mean(axis=0) / result[..., 0].mean(axis=0))
    assert np.abs(hue[6:] - hue[:-6]).max() < 0.1  # stops, over a twentieth of a stop of light


def test_a_flared_frame_does_not_lift_what_the_reference_exposes_well():
    views = [room().clip(0.03, 0.2) for _ in range(3)]
    y, x = np.indices(views[0].shape[:2])
    views[2] += 0.025 * np.exp(-(np.hypot(x - 40, y - 140) ** 2) / 900)[..., None]
    static, mrf = merged_by_both(views, (-2, 0, 2), Habits(local_tone=0.05))
    spot = np.s_[130:150, 30:50]
    assert (
        np.median(stops_off(mrf, views[1])[spot]) < np.median(stops_off(static, views[1])[spot]) / 2
    )
