"""The smallest effect that a test would detect, from its observations and degrees of freedom."""

import math

from scipy.special import chdtri, chndtrinc

from ..significance import Significance
from ..significance._conditional_test import WEIGHTS

POWER = 0.8
# The linear statistic's share of the significance level. That of a table is at least as large.
_ALPHA_SHARE = WEIGHTS["linear"] / sum(WEIGHTS.values())


def compute_min_detectable_effect(result: Significance, alpha: float) -> float:
    """Return the effect in nats, at one lag, that has p ≤ ``alpha`` with probability ``POWER``.

    The score statistic is noncentral chi-square, with the noncentrality n r² for n observations
    and a partial correlation r. The critical value has a Bonferroni correction for the lags and
    statistics. ``result.threshold`` would not do, as its scale depends on the observed statistics.
    The effect is infinite if there are too few observations for any r.
    """
    null_mean = result.statistic - result.effective
    dof = max(2 * result.n_observations * null_mean, 1)
    critical_value = chdtri(dof, alpha * _ALPHA_SHARE / len(result.lags))
    # Serial dependence, as in a random walk, leaves fewer independent observations.
    n_independent = result.n_observations / result._inflation
    r_squared = chndtrinc(critical_value, dof, 1 - POWER) / n_independent
    return -math.log1p(-r_squared) / 2 if r_squared < 1 else math.inf
