import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import telib
from telib.book.utilities.runs import Runs


def test_runs_use_worker_processes_and_match_threaded_results():
    runs = Runs(5, seed=3)
    actual = runs(lambda scale, rng: {"x": scale * rng.random(), "pid": os.getpid()}, 2, stream="a")
    expected = telib.repeat(lambda rng: 2 * rng.random(), 5, rng=runs.create_rng("a"))
    np.testing.assert_array_equal(actual["x"], expected)
    assert os.getpid() not in actual["pid"]


def test_worker_exception_propagates_and_pool_recovers():
    with pytest.raises(ValueError, match="n_bins"):
        Runs(3, seed=0)(lambda rng: telib.quantile_bins([1.0], 0), stream="a")
    assert Runs(3, seed=0)(lambda rng: 1, stream="a").tolist() == [1, 1, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_workers_exit_with_parent_process(signal_name):
    code = """
import os, signal, time
from telib.book.utilities.runs import Runs
signal.signal(signal.SIGINT, signal.default_int_handler)
def block_worker(rng):
    os.write(1, b"running\\n")
    time.sleep(300)
Runs(50, seed=0)(block_worker, stream="a")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            assert "running" in process.stdout.readline()
            process.send_signal(getattr(signal, signal_name))
            # The workers inherit these pipes, so communicate() returns only after they exit.
            stderr = process.communicate(timeout=120)[1]
            assert stderr.count("Traceback") == (signal_name == "SIGINT")
        finally:
            process.kill()
