"""Independent runs of an experiment: their random streams and their executor."""

import zlib
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from ..._core.parallel import repeat
from . import workers

_CONNECT_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Runs:
    """``runs(experiment, *settings, stream=name)`` stacks runs of ``experiment(*settings, rng)``.

    The random numbers depend only on ``seed`` and ``stream``, so they are unaffected by cell order
    and by renamed functions. ``scheduler`` is a Dask address, or empty for local processes.
    """

    n_runs: int
    seed: int
    scheduler: str = ""

    def __call__(self, experiment: Callable[..., Any], *settings: Any, stream: str) -> Any:
        run = partial(experiment, *settings)
        try:
            results = repeat(run, self.n_runs, rng=self.create_rng(stream), executor=self.executor)
            return _stack_results(results)
        except BaseException:
            workers.terminate_workers()
            raise

    def create_rng(self, stream: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(stream.encode())])

    @property
    def executor(self) -> Executor:
        if self.scheduler:
            return _connect_to_cluster(self.scheduler)
        return workers.get_process_pool()


@cache
def _connect_to_cluster(scheduler: str) -> Executor:
    try:
        from distributed import Client

        return Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS).get_executor(pure=False)
    except ImportError as error:
        raise ImportError(
            f"scheduler={scheduler!r} requires the distributed package: install telib[dask]"
        ) from error
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"scheduler={scheduler!r}: cannot connect to a Dask scheduler at this address"
        ) from error


def _stack_results(results: Any) -> Any:
    """Convert nested lists to an array, and a list of dicts to a dict of arrays."""
    if not isinstance(results, list):
        return results
    items = [_stack_results(item) for item in results]
    if isinstance(items[0], dict):
        return {key: np.array([item[key] for item in items]) for key in items[0]}
    return np.array(items)
