"""Weights files: our own safetensors, and the checkpoint of the paper's authors."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from hdrmerge.errors import InputError
from hdrmerge.network.architecture import Architecture
from hdrmerge.network.model import AHDRNet
from hdrmerge.network.shipped import locate

FORMAT, VERSION = "hdrmerge-ahdrnet", 1
TRAINING = "training/"  # A checkpoint is a weights file with more tensors, under this prefix.
MOST_LAYERS = 1000

_AUTHORS_NAMES = {
    "conv1": "encoder.0",
    "att11": "attention.0.0",
    "att12": "attention.0.2",
    "att31": "attention.1.0",
    "att32": "attention.1.2",
    "conv2": "merge",
    **{
        f"RDB{b + 1}.dense_layers.{i}.conv": f"blocks.{b}.layers.{i}"
        for b in range(3)
        for i in range(6)
    },
    **{f"RDB{b + 1}.conv_1x1": f"blocks.{b}.squeeze" for b in range(3)},
    "GFF_1x1": "fusion.0",
    "GFF_3x3": "fusion.1",
    "conv_up": "output.0",
    "conv3": "output.2",
}


def load(name: str) -> AHDRNet:
    """Return the network with shipped weights, or with those of a file, on the CPU."""
    path = locate(name)
    if path.suffix.lower() in (".pt", ".pth"):
        return _build(path, Architecture(authors_layout=True), _read_authors(path))
    return load_with_training(path)[0]


def load_with_training(path: Path) -> tuple[AHDRNet, dict[str, Tensor], dict[str, str]]:
    """Return the network of one of our files, the tensors of its training, and its notes."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes, names = file.metadata() or {}, file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, OSError) as error:
        raise _unusable(path, f"it is damaged, or not a safetensors file ({error})") from error
    training = {n.removeprefix(TRAINING): tensors.pop(n) for n in names if n.startswith(TRAINING)}
    return _build(path, _architecture(path, notes), tensors), training, notes


def serialise(
    model: AHDRNet, notes: dict[str, str], training: dict[str, Tensor] | None = None
) -> bytes:
    """Return a weights file. With the tensors of its `training`, it is a checkpoint."""
    tensors = model.state_dict() | {TRAINING + name: t for name, t in (training or {}).items()}
    header = {
        "format": FORMAT,
        "version": str(VERSION),
        "architecture": json.dumps(asdict(model.architecture)),
    }
    plain = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(plain, notes | header)


def _architecture(path: Path, notes: dict[str, str]) -> Architecture:
    if notes.get("format") != FORMAT:
        raise _unusable(path, "it holds some other model")
    if notes.get("version") != str(VERSION):
        raise InputError(
            f"{path} has version {notes.get('version')!r} of the weights format, and this "
            f"hdrmerge reads version {VERSION}. Upgrade hdrmerge."
        )
    try:
        architecture = Architecture(**json.loads(notes["architecture"]))
        if not 0 < architecture.blocks <= architecture.blocks * architecture.layers <= MOST_LAYERS:
            raise ValueError("the count of layers")
    except (KeyError, TypeError, ValueError) as error:
        raise _unusable(path, f"its configuration is damaged ({error})") from error
    return architecture


def _read_authors(path: Path) -> dict[str, Tensor]:
    try:
        state = dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # Unpickling a damaged file can raise anything.
        raise _unusable(path, "it is damaged, or holds more than plain tensors") from error
    tensors = {}
    for name, tensor in state.items():
        layer, _, kind = str(name).removeprefix("module.").rpartition(".")
        if not re.fullmatch("attConv[13]", layer):  # Their model defines these and never uses them.
            tensors[f"{_AUTHORS_NAMES.get(layer, layer)}.{kind}"] = tensor
    return tensors


def _build(path: Path, architecture: Architecture, tensors: dict[str, Tensor]) -> AHDRNet:
    try:
        with torch.device("meta"):  # Sizes that a file only claims take no memory.
            model = AHDRNet(architecture)
        model.load_state_dict(tensors, assign=True)
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        detail = " ".join(str(error).split())[:200]
        raise _unusable(path, f"its tensors do not fit the network ({detail})") from error
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise _unusable(path, "some of its numbers are not finite")
    return model.float()


def _unusable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} cannot be used as weights: {cause}. "
        "Give a file that `hdrmerge train` wrote, or leave out --weights."
    )
