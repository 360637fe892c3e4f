"""Paths on the command line."""

import os
from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # Reading explains what is wrong with a path.


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, never raise: reading and writing explain what is wrong with a path."""
    return os.path.isdir(path)  # noqa: PTH112


def output_file(output: Path | None, default_name: str) -> Path:
    """Return the file that -o means: itself, or the default in that folder or the current one."""
    folder_or_file = output or Path()
    return folder_or_file / default_name if is_folder(folder_or_file) else folder_or_file
