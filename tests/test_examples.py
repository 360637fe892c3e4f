import runpy
from pathlib import Path

import numpy as np
import pytest

import hdrmerge

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_api_example_recovers_the_window(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(str(EXAMPLES / "api.py"))
    assert (tmp_path / "room-preview.jpg").exists()
    from_files, from_arrays = hdrmerge.read_radiance("room.exr").pixels, script["radiance"].pixels
    assert 4 < np.percentile(from_files, 99.5) < 8.5
    assert np.median(from_arrays) == pytest.approx(np.median(from_files), rel=0.02)
    # make_bracket.py's curve leaves mid-grey where sRGB has it.
    assert script["response"].table(255)[128, 1] == pytest.approx(0.216, rel=0.1)
