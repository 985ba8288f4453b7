"""Bootstrap intervals for statistics of mean curves, such as a peak position or an area ratio."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import ndtr, stdtrit

from ..._core.jit import Array
from ..utilities.estimates import Estimate

_N_RESAMPLES = 2000


def bootstrap_means(statistic: Callable[..., Array], *curves: Array) -> Estimate:
    """Return ``statistic`` of the means of ``curves[run, point]``, in a 95% bootstrap interval.

    ``statistic`` must operate along the last axis. Curves with equal run counts are paired:
    they get the same resampling weights.
    """
    value = np.asarray(statistic(*(runs.mean(axis=0) for runs in curves)))
    n_runs = min(map(len, curves))
    if n_runs == 1:
        return Estimate(value, value - np.inf, value + np.inf)
    # Expanded percentile interval: plain percentiles are too narrow for small n_runs, so widen
    # them by the ratio of Student's t interval to the normal one.
    tail_probability = ndtr(stdtrit(n_runs - 1, 0.025) * np.sqrt(n_runs / (n_runs - 1)))
    bootstrap_distribution = statistic(*map(_resample_means, curves))
    return Estimate(
        value,
        *np.quantile(bootstrap_distribution, [tail_probability, 1 - tail_probability], axis=0),
    )


def stack_estimates(estimates: Iterable[Estimate]) -> Estimate:
    """Stack scalar ``estimates`` into one ``Estimate``, with one point for each."""
    return Estimate(*np.reshape(list(estimates), (-1, 3)).T)


def _resample_means(runs: Array) -> Array:
    n_runs = len(runs)
    # Seeding with n_runs gives curves with equal run counts the same weights.
    rng = np.random.default_rng(n_runs)
    counts = rng.multinomial(n_runs, np.full(n_runs, 1 / n_runs), _N_RESAMPLES)
    return counts @ runs / n_runs
