"""From the statistics to one transfer entropy in nats, with a null distribution to match."""

import math

import numpy as np

from .._core.jit import Array
from ._null_distribution import compute_pvalue
from ._statistic import Statistic


def choose_reported(statistics: dict[str, Statistic], significant: set[str], counts: Array) -> str:
    """Return the statistic whose transfer entropy is reported.

    Of the significant ones, that is the table, or else the best by Schwarz's criterion. The joint
    statistic has no value at a lag, so the linear one stands for it.
    """

    def rank(name: str) -> tuple[bool, float]:
        statistic = statistics[name]
        penalty = statistic.unit * statistic.dof * np.log(counts)
        return name == "table", float((statistic.log_likelihood - penalty).max())

    names = {"linear" if name == "joint" else name for name in significant}
    return max(sorted(names), key=rank) if names else next(iter(statistics))


def compute_profile(statistic: Statistic, counts: Array) -> tuple[Array, int]:
    """Return the nats at each lag, all with the bias and windows of the best, and its index."""
    bias = statistic.unit * statistic.dof
    best = int((statistic.log_likelihood - bias).argmax())
    return (statistic.log_likelihood - bias + bias[best]).clip(0) / counts[best], best


def scale_null(statistic: float, equivalent: Array, n_observations: int, extend: bool) -> Array:
    """Return the resamples on the scale of ``statistic``, which then has the combined p-value.

    ``equivalent`` has the combined evidence of the data and of each resample, in nats.
    """
    observed, null = equivalent[0], equivalent[1:]
    pvalues = (
        compute_pvalue(x, null, n_observations, extend).pvalue for x in (statistic, observed)
    )
    return null if len(set(pvalues)) == 1 else null * statistic / max(observed, 1e-300)


def compute_variance_slope(nats: float, z_squared: float, n_observations: int) -> float:
    """Return the variance of a Gaussian estimate per nat, widened for heteroscedasticity."""
    r_squared = -math.expm1(-2 * nats)
    gaussian_z_squared = n_observations * r_squared / (1 + 2 * r_squared)
    widening = max(1, gaussian_z_squared / max(z_squared, 1))
    return widening * (r_squared / nats if nats > 0 else 2) / n_observations
