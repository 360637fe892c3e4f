"""The cache of compiled kernels: where it goes, and that it cannot go stale."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import make_bracket

import hdrmerge
from hdrmerge.merging import cells
from hdrmerge.merging.deghost import displacement

# A file where a folder should be stops every user, root too.
moves_cache = pytest.mark.skipif(sys.platform == "win32", reason="its cache cannot be moved")

PROGRAM = """
from hdrmerge.runtime.kernels import kernel

@kernel
def twice(number):
    return 2 * number

print(twice(21), len(twice.stats.cache_hits))
"""


def python(folder, home, *arguments):
    """Run Python in `folder`, for a user whose home is `home`."""
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, *arguments]
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run


@moves_cache
def test_a_read_only_installation_keeps_its_kernels_in_the_users_cache(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()
    outputs = [python(tmp_path, tmp_path / "home", "program.py").stdout for _ in range(2)]
    assert outputs == ["42 0\n", "42 1\n"]


@moves_cache
def test_a_merge_works_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "hdrmerge"
    leave_out = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(Path(hdrmerge.__file__).parent, package, ignore=leave_out)
    for source in list(package.rglob("__init__.py")):
        source.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    make_bracket(size=(48, 64)).write(tmp_path / "room")
    run = python(tmp_path, tmp_path / "home", "-m", "hdrmerge", "merge", "room", "--quiet")
    assert run.stderr == ""
    assert (tmp_path / "room.exr").exists()
    assert not list(tmp_path.rglob("*.nbi"))


def borrowed_by_kernels(source):
    """Return the names that a file's kernels take from the package's other files."""
    imported, used = set(), set()
    for node in ast.parse(source.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hdrmerge"):
            imported |= {alias.asname or alias.name for alias in node.names}
        elif {"kernel", "inlined"} & set(map(ast.unparse, getattr(node, "decorator_list", ()))):
            parts = (part for statement in node.body for part in ast.walk(statement))
            used |= {part.id for part in parts if isinstance(part, ast.Name)}
    return imported & used


def test_no_kernel_depends_on_another_file():
    sources = Path(hdrmerge.__file__).parent.rglob("*.py")
    assert {path.name: names for path in sources if (names := borrowed_by_kernels(path))} == {}


def test_the_displacement_kernels_have_the_cells_of_the_lattice():
    assert displacement.CELL == cells.CELL
