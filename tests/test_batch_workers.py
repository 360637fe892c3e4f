"""Batches in real processes: local workers and a Dask cluster on loopback, killed midway."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from cards import Card, files_under, statuses

from hdrmerge.batch import cluster
from hdrmerge.batch.local import affordable_jobs
from hdrmerge.options import Options

COUNT = 8
BATCH = "batch", "card", "-o", "out", "--json"


@pytest.fixture
def card(tmp_path):
    card = Card(tmp_path / "card")
    for _ in range(COUNT):
        card.shoot((0, -2, 2))
    return card


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


def assert_whole_and_tidy(out):
    names = [path for path in files_under(out) if not path.startswith(".hdrmerge/records/")]
    results = [
        f"IMG_{3 * i + 1:04}-hdr{end}" for i in range(COUNT) for end in (".exr", "-preview.jpg")
    ]
    assert set(names) - {".hdrmerge/lock"} == {*results, "index.html", ".hdrmerge/format.json"}


@pytest.mark.parametrize(("gigabytes", "jobs"), [(1, 1), (6, 2), (100, 8)])
def test_jobs_fit_the_cores_and_the_memory(gigabytes, jobs):
    tasks = [
        SimpleNamespace(memory=need, job=SimpleNamespace(options=Options())) for need in (1, 2e9)
    ]
    assert affordable_jobs(tasks, cores=8, memory=gigabytes * 10**9) == jobs


def test_a_killed_worker_fails_one_bracket(start_hdrmerge, card):
    process = start_hdrmerge(*BATCH, "--jobs", "2")
    while len(workers := workers_of(process)) < 2:
        assert process.poll() is None
        time.sleep(0.05)
    workers[0].kill()
    found = statuses(process.stdout.read())
    assert sorted(found.values()) == ["failed"] + ["merged"] * (COUNT - 1)
    assert process.wait() == 7
    assert "worker was killed" in process.stderr.read()


@pytest.mark.parametrize("ctrl_c", [True, False], ids=["Ctrl-C", "kill -9"])
def test_the_same_command_finishes_an_interrupted_batch(start_hdrmerge, hdrmerge, card, ctrl_c):
    process = start_hdrmerge(*BATCH, "--jobs", "1", start_new_session=True)
    done = json.loads(process.stdout.readline())["name"]
    os.killpg(process.pid, signal.SIGINT) if ctrl_c else process.kill()
    _, errors = process.communicate()  # This also waits for the workers, which share the pipes.
    if ctrl_c:
        assert (process.returncode, "Traceback" in errors) == (130, False)
        assert not Path("out/.hdrmerge/work").exists()
    result = hdrmerge(*BATCH, "--jobs", "1")
    found = statuses(result.stdout)
    assert (result.exit_code, found[done], set(found.values())) == (
        0,
        "skipped",
        {"skipped", "merged"},
    )
    assert_whole_and_tidy(Path("out"))


@pytest.fixture
def dask(tmp_path_factory):
    """A scheduler in this process, and a way to start worker processes."""
    distributed = pytest.importorskip("distributed")
    scratch, processes = tmp_path_factory.mktemp("dask"), []
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, protocol="tcp", **loopback) as scheduler:

        def start_workers(count):
            command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
            command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
            command += ["--nthreads=1", "--no-nanny", f"--local-directory={scratch}"]
            processes.extend(subprocess.Popen(command, cwd=scratch) for _ in range(count))
            scheduler.wait_for_workers(count, timeout=120)
            return processes

        yield SimpleNamespace(address=scheduler.scheduler_address, start_workers=start_workers)
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_outlives_a_killed_worker(start_hdrmerge, dask, card, tmp_path):
    workers = dask.start_workers(2)
    process = start_hdrmerge(*BATCH, "--scheduler", dask.address)
    first = process.stdout.readline()
    workers[0].kill()
    assert list(statuses(first + process.stdout.read()).values()) == ["merged"] * COUNT
    assert process.wait() == 0
    assert_whole_and_tidy(tmp_path / "out")


def test_a_cluster_that_cannot_do_the_work_is_refused(hdrmerge, dask, card, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "_WORKER_SECONDS", 0.1)
        result = hdrmerge(*BATCH, "--scheduler", dask.address)
    assert (result.exit_code, "has no workers" in result.stderr) == (6, True)
    if sys.platform == "linux":  # There, this path leads each process to its own working folder.
        dask.start_workers(1)
        result = hdrmerge("batch", "/proc/self/cwd/card", "-o", "out", "--scheduler", dask.address)
        assert (result.exit_code, "cannot read /proc/self/cwd/card/" in result.stderr) == (6, True)


def test_an_unreachable_scheduler_is_named(hdrmerge, card, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        result = hdrmerge(*BATCH, "--scheduler", address)
    assert result.exit_code == 6
    assert f"No Dask scheduler answers at {address}" in result.stderr
    assert hdrmerge(*BATCH, "--scheduler", address.replace("tcp", "tpc")).exit_code == 6
