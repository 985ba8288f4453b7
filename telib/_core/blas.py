"""Limit BLAS to one thread.

The matrix products are too small to gain from more threads, and idle BLAS threads busy-wait on the
cores that parallel runs need.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
# A stack, so that the last thread to exit restores the limits that the first one found.
_process_limits: list[Any] = []


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Apply the limit in any number of threads, which may exit in any order."""
    per_process, per_thread = _get_controllers()
    with _lock:
        _process_limits.append(per_process.limit(limits=1))
        _release_control(per_process)
    try:
        with per_thread.limit(limits=1):
            yield
    finally:
        with _lock:
            _process_limits.pop().restore_original_limits()
            _release_control(per_process)


def _release_control(controller: ThreadpoolController) -> None:
    """Let another thread set OpenBLAS's limit.

    threadpoolctl ignores all threads but the one that set it, until that exits a ``with`` block.
    """
    with controller.limit(limits=None):
        pass


@cache
def _get_controllers() -> tuple[ThreadpoolController, ThreadpoolController]:
    """Return the BLAS libraries with one limit per process, and those with one per thread."""
    blas = ThreadpoolController().select(user_api="blas")
    per_thread = blas.select(internal_api="mkl", threading_layer="openmp")
    paths = [
        library.filepath
        for library in blas.lib_controllers
        if library not in per_thread.lib_controllers
    ]
    return blas.select(filepath=paths), per_thread
