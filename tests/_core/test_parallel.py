import _thread
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import telib
from telib._core.parallel import stop_if_cancelled


@pytest.mark.parametrize("n_workers", [1, 5])
def test_results_do_not_depend_on_worker_count(n_workers):
    def run_task(rng):
        return telib.models.ising(5, [2, 3], 200, rng=rng).energy

    with ThreadPoolExecutor(n_workers) as pool:
        energies = telib.repeat(run_task, 6, rng=0, executor=pool)
    np.testing.assert_array_equal(energies, telib.repeat(run_task, 6, rng=0))
    assert len({energy.tobytes() for energy in energies}) == 6


def draw_uniforms(rng):
    return telib.repeat(lambda generator: generator.random(), 3, rng=rng)


def test_equal_seeds_and_equal_generators_give_equal_runs():
    seed = np.random.SeedSequence(5)
    assert (
        draw_uniforms(seed)
        == draw_uniforms(seed)
        == draw_uniforms(5)
        == draw_uniforms(np.random.default_rng(5))
    )
    for bit_generator_type in np.random.PCG64, np.random.MT19937:
        first, repeated, jumped_twice = (
            draw_uniforms(np.random.Generator(bit_generator_type(5).jumped(n))) for n in (1, 1, 2)
        )
        assert first == repeated != jumped_twice


@pytest.mark.parametrize("n_jumps", [0, 1])
def test_reused_generator_gives_new_runs(n_jumps):
    rng = np.random.Generator(np.random.PCG64(5).jumped() if n_jumps else np.random.PCG64(5))
    assert len({*draw_uniforms(rng), *draw_uniforms(rng)}) == 6


def test_interrupt_without_a_signal_cancels_the_run():
    completed_runs = []

    def run_task(rng):
        time.sleep(0.2)  # until the main thread waits
        _thread.interrupt_main()
        for _ in range(3000):
            stop_if_cancelled()
            time.sleep(0.01)
        completed_runs.append(True)

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            telib.repeat(run_task, 1)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert not completed_runs


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize(
    "statement",
    [
        "simulate_long_run(rng)",
        "telib.repeat(simulate_long_run, 2)",
        "telib.repeat(lambda rng: time.sleep(0.5), 10**4)",
    ],
)
def test_sigint_cancels_long_runs(statement):
    code = f"""
import signal, time, telib
signal.signal(signal.SIGINT, signal.default_int_handler)
def simulate_long_run(rng):
    telib.models.ising(1000, 2.3, 1, burn_in=10**8)
def run_task(rng):
    telib.models.ising(100, 2.3, 1)
    print("running", flush=True)
    {statement}
telib.repeat(run_task, 8)
"""
    pipe_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", code], **pipe_options) as process:
        try:
            assert "running" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()
