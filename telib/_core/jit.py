"""Decorators that compile kernels with numba.

numba's cache is not invalidated by an edit to a callee in another file, so kernels that call each
other share a file. Kernels do no bounds checks: their callers validate the arguments.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

Array = np.ndarray

JIT_ENABLED = not vars(numba.config)["DISABLE_JIT"]


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile ``function`` on first call. It releases the GIL, so threads run in parallel."""
    # Compiled integers overflow without a warning, so suppress NumPy's.
    if not JIT_ENABLED:
        return np.errstate(all="ignore")(function)
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # no cache directory is writable
        return cast(Function, numba.njit(function, **options))


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and inline ``function``, for kernels whose call overhead exceeds their work."""
    return kernel(function, inline="always")


def reassociating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile ``function`` with float reassociation, as in BLAS, so that its sums vectorise."""
    return kernel(function, fastmath={"reassoc"})
