"""Training samples: scenes with a known truth, put through the classical merge. Needs no torch."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from hdrmerge.imaging.arrays import Floats
from hdrmerge.imaging.bracket import shrink
from hdrmerge.imaging.response import Response, gamma
from hdrmerge.merging.align import align
from hdrmerge.merging.stack import Stack
from hdrmerge.merging.tile import Tile
from hdrmerge.network.inputs import clip_levels, gather
from hdrmerge.read.kalantari import GAMMA, find_scenes, read_scene
from hdrmerge.synthesis import Habits, Library, Scene, synthesise
from hdrmerge.synthesis.library import HDR_SUFFIXES, HELD_OUT

SCENE_SHAPE = 384, 512
CROPS = 8  # From each scene.
# A large picture is deghosted on a proxy, which gives coarser fields. Some scenes are treated so.
PROXY_FACTORS = 1, 1, 1, 1, 1, 1, 1, 2, 2, 4
HABITS_SHARE = 0.3  # of the scenes, which are from cameras with real cameras' habits
HARD_SHARE = 0.5  # Of the crops, this share goes where the classical merge is wrong.


@dataclass(frozen=True, eq=False)
class Crops:
    planes: Floats  # count x side x side x (the network's input, then the truth), float16
    clip_levels: Floats


@dataclass(frozen=True, eq=False)
class Material:
    """Pictures to synthesise scenes from, real scenes in the Kalantari layout, or both."""

    library: Library | None
    scenes: tuple[Path, ...]

    @classmethod
    def load(cls, folders: tuple[Path, ...]) -> Self:
        scenes = find_scenes(folders)
        files = [path for folder in folders for path in sorted(folder.rglob("*"))]
        loose = [path for path in files if path.parent not in scenes]
        has_images = any(path.suffix.lower() in HDR_SUFFIXES for path in loose)
        return cls(Library.read(loose) if has_images or not scenes else None, tuple(scenes))

    def split(self) -> tuple[Self, Self]:
        """Return a part for training and a part for validation."""
        libraries = self.library.split() if self.library else (None, None)
        held_out = self.scenes[::HELD_OUT]
        kept = tuple(scene for scene in self.scenes if scene not in held_out) or held_out
        return type(self)(libraries[0], kept), type(self)(libraries[1], held_out)

    def crops(self, seed: tuple[int, ...], side: int) -> Crops:
        """Make the scene that `seed` stands for, and cut squares of `side` from it."""
        rng = np.random.default_rng(seed)
        scene = self._scene(rng)
        stack = Stack.deghosted(align(scene.bracket), scene.response, keep_moment=True)
        planes = np.dstack([gather(stack, stack.whole), scene.truth])
        if (missing := side - min(planes.shape[:2])) > 0:
            planes = np.pad(planes, ((0, missing), (0, missing), (0, 0)), "symmetric")
        squares = np.stack([planes[tile.area] for tile in _choose(planes, side, rng)])
        return Crops(squares.clip(max=6e4).astype(np.float16), clip_levels(stack))

    def _scene(self, rng: Generator) -> Scene:
        if self.library is None or (self.scenes and rng.random() < 0.5):
            real = read_scene(self.scenes[rng.integers(len(self.scenes))])
            return Scene(real.bracket, Response.of(gamma(GAMMA)), real.truth)
        habits = Habits.random(rng) if rng.random() < HABITS_SHARE else None
        scene = synthesise(self.library, rng, *SCENE_SHAPE, habits)
        factor = rng.choice(PROXY_FACTORS)
        if scene.ideal:  # No frame tells what a camera did to its colours, so they are to be kept.
            ideal = Stack.still(scene.ideal, scene.response)
            scene = replace(scene, truth=ideal.radiance(ideal.whole))
        frames = tuple(replace(f, proxy=shrink(f.pixels, factor)) for f in scene.bracket.frames)
        return replace(scene, bracket=replace(scene.bracket, frames=frames))


def _choose(planes: Floats, side: int, rng: Generator) -> list[Tile]:
    classical, truth = planes[::2, ::2, 1], planes[::2, ::2, -2]
    error = cv2.blur(np.log((classical + 1e-3) / (truth + 1e-3)) ** 2, (16, 16)).clip(1e-9)
    chances = HARD_SHARE * error / error.sum(dtype=float) + (1 - HARD_SHARE) / error.size
    picks = rng.choice(error.size, CROPS, p=chances.ravel() / chances.sum(dtype=float))
    centres = 2 * np.stack(np.unravel_index(picks, error.shape), axis=1)
    corners = centres - rng.integers(side // 4, 3 * side // 4, centres.shape)
    corners = corners.clip(0, np.subtract(planes.shape[:2], side))
    return [Tile(top, left, top + side, left + side) for top, left in corners]
