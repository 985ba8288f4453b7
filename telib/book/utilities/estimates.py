"""Point estimates with confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..._core.jit import Array
from ...power import compute_proportion_interval


class Estimate(NamedTuple):
    mean: Array
    low: Array
    high: Array


def estimate_mean(runs: ArrayLike, alpha: float = 0.05, step: float = 0) -> Estimate:
    """Return the mean over axis 0 with its Student's t interval at level ``1 - alpha``.

    If the values lie on a grid of spacing ``step``, the quantization variance is added.
    """
    runs = np.asarray(runs, float)
    mean = runs.mean(axis=0)
    n_runs = len(runs)
    if n_runs == 1:
        return Estimate(mean, mean - np.inf, mean + np.inf)
    standard_error = np.sqrt((runs.var(axis=0, ddof=1) + step**2 / 12) / n_runs)
    margin = stdtrit(n_runs - 1, 1 - alpha / 2) * standard_error
    return Estimate(mean, mean - margin, mean + margin)


def estimate_proportion(outcomes: ArrayLike) -> Estimate:
    """Return the proportion of true ``outcomes`` over axis 0, with its 95% confidence interval."""
    outcomes = np.asarray(outcomes, bool)
    return Estimate(
        outcomes.mean(axis=0), *compute_proportion_interval(outcomes.sum(axis=0), len(outcomes))
    )
