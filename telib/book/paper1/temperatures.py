"""The temperature grid of the Ising chapters."""

from typing import Any

import numpy as np

from ... import exact
from ..._core.jit import Array

T_C = exact.CRITICAL_TEMPERATURE
# Our choice: 64 temperatures, one for each bit of a machine word. Dense near T_c, sparse above 5.
T = np.r_[150:200:10, 200:260:2, 260:300:5, 300:501:20, 600:1501:100] / 100


def find_nearest(*temperatures: float) -> Any:
    """Return the index in ``T`` nearest to each of ``temperatures``; a scalar if there is one."""
    indices = abs(T - np.array(temperatures)[:, None]).argmin(axis=1)
    return indices[0] if len(temperatures) == 1 else indices


def select_between(low: float, high: float) -> Array:
    """Return the boolean mask of ``low <= T <= high``."""
    return (low <= T) & (high >= T)


PLOT_MASK = select_between(0, 5)
CRITICAL_MASK = select_between(1.9, 2.6)
