"""Independent runs on any executor, and cancellation of long loops."""

import copy
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from importlib.util import find_spec
from typing import Any

import numpy as np
lazy from tqdm import tqdm

from .checks import Seed, validate_integer

_MAX_BATCH_COST = 2**24  # a fraction of a second; a unit of cost is a few nanoseconds
_thread_state = threading.local()


def repeat[Result](
    run: Callable[[np.random.Generator], Result],
    n_runs: int,
    *,
    rng: Seed = None,
    executor: Executor | None = None,
) -> list[Result]:
    """Call ``run(rng)`` ``n_runs`` times, each time with an independent generator.

    An interactive session shows a progress bar if tqdm is installed.

    Parameters
    ----------
    run
        A function of a ``numpy.random.Generator``.
    n_runs
        The number of calls, at most 10⁶.
    rng
        A seed or a Generator, from which the generators are spawned.
    executor
        Executes the runs. The default is a pool of one thread per core.

    Returns
    -------
    list
        The results, in order. They do not depend on the executor or on its number of workers.

    Examples
    --------
    >>> draws = repeat(lambda rng: rng.random(), 3, rng=0)
    >>> draws[:2] == repeat(lambda rng: rng.random(), 2, rng=0)
    True
    """
    n_runs = validate_integer("n_runs", n_runs, 1, 10**6)
    return distribute_runs([run] * n_runs, rng, executor)


def distribute_runs[Result](
    runs: Sequence[Callable[[np.random.Generator], Result]], rng: Seed, executor: Executor | None
) -> list[Result]:
    """Call each of ``runs`` with an independent generator, as :func:`repeat` does."""
    generators = spawn_generators(rng, len(runs))
    if executor is not None:
        return _gather_results(executor, runs, generators)
    cancel_event = threading.Event()
    cancel_events = (*getattr(_thread_state, "cancel_events", ()), cancel_event)
    with ThreadPoolExecutor(
        max_workers=os.process_cpu_count(),
        thread_name_prefix="telib",
        initializer=setattr,
        initargs=(_thread_state, "cancel_events", cancel_events),
    ) as pool:
        try:
            return _gather_results(pool, runs, generators)
        finally:
            cancel_event.set()


def spawn_generators(rng: Seed, n_generators: int) -> list[np.random.Generator]:
    """Return independent generators. Equal seeds, and equal generators, give equal ones."""
    # NumPy spawns from the SeedSequence alone and increments its child count, so copy it. The
    # SeedSequence does not reflect the state of a generator that has advanced, so draw a new seed
    # from such a generator.
    parent = np.random.default_rng(
        copy.copy(rng) if isinstance(rng, np.random.SeedSequence) else rng
    )
    bit_generator: Any = parent.bit_generator
    if (
        copy.deepcopy(bit_generator).random_raw()
        != type(bit_generator)(bit_generator.seed_seq).random_raw()
    ):
        parent = np.random.default_rng(bit_generator.random_raw(4))
    return parent.spawn(n_generators)


def split_batches(n_items: int, cost: int) -> Iterator[slice]:
    """Yield slices of ``n_items`` items of ``cost`` each, and check for cancellation between.

    A kernel cannot be interrupted, so each call must be short.
    """
    batch_size = max(1, _MAX_BATCH_COST // cost)
    for start in range(0, n_items, batch_size):
        stop_if_cancelled()
        yield slice(start, min(start + batch_size, n_items))


def stop_if_cancelled() -> None:
    """Raise KeyboardInterrupt if an enclosing ``repeat`` was cancelled.

    Only the main thread receives SIGINT, so worker threads poll these events.
    """
    for cancel_event in getattr(_thread_state, "cancel_events", ()):
        if cancel_event.is_set():
            raise KeyboardInterrupt


def _gather_results[Result](
    executor: Executor,
    runs: Sequence[Callable[[np.random.Generator], Result]],
    generators: list[np.random.Generator],
) -> list[Result]:
    futures, results = [], []
    try:
        for run, generator in zip(runs, generators):
            futures.append(executor.submit(run, generator))
        for future in _add_progress_bar(futures):
            # A wait without a timeout misses a SIGINT that arrives just before it, and on Windows
            # any SIGINT.
            while not future.done():
                stop_if_cancelled()
                wait([future], timeout=0.2)
            results.append(future.result())
        return results
    finally:
        for future in futures:
            future.cancel()


def _add_progress_bar[Result](items: list[Result]) -> Iterable[Result]:
    if not (_is_interactive() and find_spec("tqdm")):
        return items
    return tqdm(items, unit="run", delay=1, leave=False)


def _is_interactive() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and hasattr(shell, "kernel"):
        # An interactive front end sets allow_stdin; papermill and nbval do not.
        return bool(shell.kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr is not None and sys.stderr.isatty()
