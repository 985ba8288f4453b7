"""A pool of one worker process per core. Threads would contend for the GIL between short calls.

A worker exits when its pipe to the parent process closes, so a killed kernel leaves no orphans.
"""

import os
import signal
import threading
import warnings
from concurrent.futures import Executor
from functools import cache
from multiprocessing import Pipe
from typing import Any

from loky import get_reusable_executor

_IDLE_TIMEOUT_SECONDS = 60
_SINGLE_THREAD_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def get_process_pool() -> Executor:
    # loky warns when it replaces a worker after an idle timeout or memory growth, and the warning
    # would become a cell output.
    warnings.filterwarnings("ignore", "A worker (stopped|was restarted) while some jobs")
    read_end, _ = _get_parent_pipe()
    return get_reusable_executor(
        timeout=_IDLE_TIMEOUT_SECONDS,
        initializer=_monitor_parent_process,
        initargs=(read_end,),
        env=_SINGLE_THREAD_ENVIRONMENT,
    )


def terminate_workers() -> None:
    """Abort all running tasks. The next ``get_process_pool`` call starts new workers."""
    _, write_end = _get_parent_pipe()
    write_end.close()
    _get_parent_pipe.cache_clear()


@cache
def _get_parent_pipe() -> tuple[Any, Any]:
    return Pipe(duplex=False)


def _monitor_parent_process(parent_pipe: Any) -> None:
    def exit_on_eof() -> None:
        try:
            parent_pipe.recv()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_on_eof, daemon=True).start()
