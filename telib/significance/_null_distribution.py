"""Step 4: combine the statistics by their weighted minimum p, and rank the data among resamples."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .._core.information import TIE_TOLERANCE
from .._core.jit import Array
from ._statistic import Statistic

SMALLEST_PVALUE = 1e-6
# An exponential tail is fitted to the 50 largest resamples. Its scale is widened by a fifth,
# because an error that makes it too short does more harm than one that makes it too long.
_TAIL_SIZE, _TAIL_MARGIN = 50, 1.2


class PValue(NamedTuple):
    pvalue: float
    smallest: float
    tail_scale: float  # p falls by a factor e over this many nats; 0 if it is only counted


def compute_pvalue(
    statistic: float, null: Array, n_observations: int, extend_tail: bool, n_sure_ties: int = 1
) -> PValue:
    """``extend_tail`` lets p fall further beyond the largest value of ``null``."""
    pvalue = (1 + int(np.count_nonzero(null >= statistic - TIE_TOLERANCE))) / (1 + len(null))
    if not extend_tail:
        smallest = n_sure_ties / (1 + len(null))
        return PValue(max(pvalue, smallest), smallest, 0.0)
    ranked = np.sort(null)[::-1]
    # No chi-square statistic has a steeper tail than 1 / n_observations.
    mean_excess = max((ranked[:_TAIL_SIZE] - ranked[_TAIL_SIZE]).mean(), 1 / n_observations)
    tail_scale = _TAIL_MARGIN * float(mean_excess)
    pvalue *= math.exp(min(ranked[0] - statistic, 0) / tail_scale)
    return PValue(max(pvalue, SMALLEST_PVALUE), SMALLEST_PVALUE, tail_scale)


def compute_evidence(statistic: Statistic, weight: float) -> Array:
    """Return about -ln(p / weight), up to a constant, for each resample's best lag.

    Any increasing function would keep the test valid, since the resamples calibrate it.
    """
    half_squares, correction = _compute_half_squares(statistic)
    return half_squares - correction + math.log(weight)


def invert_evidence(evidence: Array, statistic: Statistic, weight: float, index: int) -> Array:
    """Return the log-likelihood at lag ``index`` with which ``statistic`` has that evidence."""
    dof = _get_common_dof(statistic)
    half_square = evidence + _compute_half_squares(statistic)[1] - math.log(weight)
    deviate, variance = np.sign(half_square) * np.sqrt(2 * abs(half_square)), 2 / (9 * dof)
    chi_square = dof * (1 - variance + deviate * math.sqrt(variance)) ** 3
    return statistic.unit * (chi_square - dof + statistic.dof[index]).clip(0)


def compute_normal_deviate(chi_square: Array, dof: Array | float) -> Array:
    """Wilson and Hilferty's transformation of a chi-square to a standard normal variable."""
    variance = 2 / (9 * dof)
    return (np.cbrt(chi_square / dof) - 1 + variance) / np.sqrt(variance)


def _compute_half_squares(statistic: Statistic) -> tuple[Array, float]:
    """Return about -ln p of each resample's best lag, and the correction for the number of lags.

    The correction is the upper decile, so that correlated lags count as fewer than they are. It is
    at least that of one normal deviate, or a constant statistic would take a share of the level.
    """
    dof = _get_common_dof(statistic)
    largest = (statistic.chi_square + (dof - statistic.dof)).max(axis=1)
    deviates = compute_normal_deviate(largest, dof)
    rank = len(deviates) * 9 // 10
    decile = max(np.partition(deviates, rank)[rank], NormalDist().inv_cdf(0.9))
    return deviates * abs(deviates) / 2, float(decile**2 / 2)


def _get_common_dof(statistic: Statistic) -> float:
    return max(float(statistic.dof.max()), 1)
