"""Brackets with a known truth, made from still pictures, for training the network."""

from hdrmerge.synthesis.library import Library
from hdrmerge.synthesis.scene import Scene, synthesise

__all__ = ["Library", "Scene", "synthesise"]
