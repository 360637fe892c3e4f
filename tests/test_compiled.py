"""Kernels: what they take, and how their machine code is kept."""

import subprocess
import sys
import textwrap
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scenes import make_bracket

from hdrmerge.compiled import cache, kernel

PROGRAM = """
    import sys
    from pathlib import Path
    import numpy as np
    from hdrmerge.compiled import cache, kernel

    cache._HERE = Path(sys.argv[1])

    @kernel
    def total(values) -> int:
        {check}
        return {factor} * values[0] + values[1]

    Path(__file__).write_text(Path(__file__).read_text().replace(*{edit}))
    print(total(np.array([2, 1])), "numba" in sys.modules)
"""


class Line(NamedTuple):
    slope: np.float32
    offsets: tuple[int, float]


@kernel
def _at(line, x) -> float:
    return line.slope * x + line.offsets[0] + line.offsets[1]


@kernel
def _apply(line, codes, out) -> float:
    for y in range(codes.shape[0]):
        for x in range(codes.shape[1]):
            out[y, x] = _at(line, codes[y, x])
    return line.offsets[1]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a program with one kernel, and return its result and whether it started numba."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)

    def run(factor=10, check="", beside=tmp_path, edit=("", "")):
        program = tmp_path / "program.py"
        if factor:
            source = textwrap.dedent(PROGRAM).format(factor=factor, check=check, edit=edit)
            program.write_text(source)
        return subprocess.check_output([sys.executable, program, beside], text=True).strip()

    return run


@given(
    arrays(
        st.sampled_from([np.uint8, np.uint16]), array_shapes(min_dims=2, max_dims=2, min_side=0)
    ),
    st.integers(-(2**40), 2**40),
    st.floats(-1e6, 1e6),
)
def test_arrays_numbers_and_tuples_reach_a_kernel(codes, whole, fraction):
    out = np.full(codes.shape, np.nan)
    assert _apply(Line(np.float32(0.5), (whole, np.float64(fraction))), codes, out) == fraction
    np.testing.assert_allclose(out, 0.5 * codes + whole + fraction, atol=1e-3)


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        _apply(Line(np.float32(1), (0, 0.0)), np.ones((4, 4), np.uint8)[:, ::2], np.ones((4, 2)))


def test_a_kernel_is_compiled_again_only_if_its_source_or_its_file_changes(run, tmp_path):
    assert [run(), run()] == ["21 True", "21 False"]
    (kept,) = tmp_path.glob("__pycache__/*.kernel")
    kept.write_bytes(kept.read_bytes()[:-20])
    assert [run(), run()] == ["21 True", "21 False"]
    assert run(factor=20) == "41 True"


def test_an_upgrade_under_a_running_program_leaves_no_stale_code(run):
    assert run(edit=("return 10", "return 20")) == "21 True"
    assert run(factor=None) == "41 True"


@pytest.mark.skipif(sys.platform == "win32", reason="Its cache folder does not follow HOME.")
def test_the_users_cache_serves_where_the_package_cannot_be_written(run, tmp_path):
    (blocked := tmp_path / "a file").touch()
    assert [run(beside=blocked), run(beside=blocked)] == ["21 True", "21 False"]
    assert len(list((tmp_path / "home").rglob("*.kernel"))) == 1


def test_a_kernel_runs_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "home").touch()
    assert run(beside=tmp_path / "home") == "21 True"


def test_code_with_a_check_that_passes_needs_no_numba_either(run):
    check = "assert values[0] > 0"
    assert [run(check=check), run(check=check)] == ["21 True", "21 False"]


def test_another_processor_does_not_get_this_ones_code(monkeypatch):
    here = cache.name_of(make_bracket, "1", int)
    monkeypatch.setattr(cache.machine, "_processor", lambda: ("older", "-avx2"))
    assert cache.name_of(make_bracket, "1", int) != here


def test_a_merge_stays_within_its_arrays_and_a_second_one_needs_no_numba(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    make_bracket(size=(259, 515), moving=True, shake=5).write(tmp_path / "room")
    words = ["merge", "room", "-o", "room.hdr", "--color-space", "p3", "--overwrite"]
    command = [sys.executable, "-X", "importtime", "-m", "hdrmerge", *words]
    for _ in range(2):
        result = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True)
    assert "hdrmerge.compiled" in result.stderr
    assert " numba" not in result.stderr
