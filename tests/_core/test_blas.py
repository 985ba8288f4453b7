import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController

import telib
from telib._core import blas

TIMEOUT_SECONDS = 120


def get_thread_counts():
    return {library["num_threads"] for library in blas._get_controllers()[0].info()}


def set_thread_counts(limits):
    """Set the limits from a thread that then exits, so that no thread keeps control of them."""
    thread = threading.Thread(target=lambda: ThreadpoolController().limit(limits=limits))
    thread.start()
    thread.join()


@pytest.fixture(autouse=True)
def use_two_blas_threads():
    if not get_thread_counts():
        pytest.skip("this NumPy build has no BLAS library with a limit per process")
    original_limits = ThreadpoolController().info()
    set_thread_counts({"blas": 2})
    assert get_thread_counts() == {2}
    yield
    set_thread_counts(original_limits)


@pytest.mark.parametrize("exit_order", [(0, 1), (1, 0)])
def test_last_thread_to_exit_restores_the_thread_count(exit_order):
    limits = [blas.limit_blas_threads(), blas.limit_blas_threads()]
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        threads = [first, second]
        for thread, limit in zip(threads, limits):
            thread.submit(limit.__enter__).result()
            assert get_thread_counts() == {1}
        for k, expected in zip(exit_order, [{1}, {2}]):
            threads[k].submit(limits[k].__exit__, None, None, None).result()
            assert get_thread_counts() == expected


def test_repeated_scans_restore_the_thread_count():
    barrier = threading.Barrier(2, timeout=TIMEOUT_SECONDS)

    def run_scan(rng):
        barrier.wait()
        return telib.scan_lags(*rng.normal(size=(2, 2000)), range(1, 6), rng=rng)

    with ThreadPoolExecutor(2) as pool:
        for seed in range(5):
            telib.repeat(run_scan, 2, rng=seed, executor=pool)
            assert get_thread_counts() == {2}
