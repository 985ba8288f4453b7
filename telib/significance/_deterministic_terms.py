"""Regressors that depend on time or on the trial alone: trends, level shifts and trial effects.

Features are indexed [k, trial, time], and are centered with 0 in their gaps.
"""

import math

import numpy as np
lazy from scipy.special import fdtri

from .._core.jit import Array, kernel
from ._regression import COLLINEARITY, MIN_ROWS_PER_TERM, delay

# One cosine for each 40 samples, up to 24. A richer trend overfits, and hides slow links.
_SAMPLES_PER_COSINE, _MAX_COSINES = 40, 24
# A whole trend must gain this chi-square per term over an AR(5) model. A random walk seldom does,
# and would lose its links with its trend.
_TREND_GAIN, _TREND_AR_ORDER = 4, 5
_N_LEVEL_SHIFTS = 6  # without these candidates, two series that jump together would seem linked
# Memory makes this F test liberal. A needless ensemble mean costs a few trials much of their power.
_ENSEMBLE_LEVEL = 1e-4


def build_trend_basis(n_times: int) -> Array:
    """Return basis[k, time]: a line, a parabola and low-frequency cosines."""
    time = (np.arange(n_times) + 0.5) / n_times
    n_cosines = min(_MAX_COSINES, n_times // _SAMPLES_PER_COSINE)
    basis = np.polynomial.chebyshev.chebvander(np.cos(np.pi * time), n_cosines).T
    return np.vstack([time - 0.5, (time - 0.5) ** 2, basis[1:]])


def detect_trend(values: Array, is_observed: Array, basis: Array) -> bool:
    """Return whether all of ``basis`` improves an autoregression of the flat ``values``.

    Selection one by one misses such a trend, because the first lag masks each single term.
    """
    lags = range(_TREND_AR_ORDER, -1, -1)
    rows = np.logical_and.reduce([delay(is_observed, lag) for lag in lags])
    if (n_rows := np.count_nonzero(rows)) < MIN_ROWS_PER_TERM * (len(basis) + len(lags)):
        return False
    *past, present = (delay(values, lag) for lag in lags)
    table = np.vstack([rows, *past, basis, present])
    table *= rows
    gram = table @ table.T + COLLINEARITY * n_rows * len(table) * np.eye(len(table))
    squares = np.linalg.cholesky(gram)[-1] ** 2  # what each column explains, then the residual
    gain = n_rows * np.log(squares[len(lags) :].sum() / squares[-1])
    return bool(gain > _TREND_GAIN * len(basis))


def detect_level_shifts(feature: Array) -> Array:
    """Return steps[k, time] at the change points of ``feature[time]``, by binary segmentation."""
    segments = [_find_change_point(feature, 0, len(feature))]
    points: list[int] = []
    while segments and len(points) < _N_LEVEL_SHIFTS:
        segments.sort()
        _, start, point, stop = segments.pop()
        points.append(point)
        halves = (start, point), (point, stop)
        segments += [_find_change_point(feature, a, b) for a, b in halves if b > a + 1]
    return 1.0 * (np.arange(len(feature)) >= np.array(points)[:, None])


def detect_ensemble_mean(features: Array, is_observed: Array) -> Array | None:
    """Return the mean over trials at each time, or None if times differ no more than trials do.

    This is an analysis of variance of single times, and of bins in which a slow response adds up.
    """
    n_trials, n_times = is_observed.shape
    if n_trials == 1:
        return None
    deviations = (features - average_observed(features, is_observed, axis=-1)) * is_observed
    for width in 1, math.isqrt(n_times // 4) + 1:
        sums = np.add.reduceat(deviations, np.arange(0, n_times, width), axis=-1)
        between = n_trials * (sums.mean(axis=1) ** 2).sum(axis=1)
        within = sums.var(axis=1, ddof=1).sum(axis=1)
        dof = max(sums.shape[-1] - 1, 1)
        critical_value = fdtri(dof, dof * (n_trials - 1), 1 - _ENSEMBLE_LEVEL)
        if (between > critical_value * within + COLLINEARITY).any():
            return average_observed(features, is_observed, axis=-2)
    return None


def detect_trial_means(features: Array, is_observed: Array) -> Array | None:
    """Return the mean of each trial, or None if trials differ no more than their halves do.

    This is a nested analysis of variance of AR(1) residuals, so that neither memory nor a
    transient counts as a level.
    """
    if len(is_observed) == 1:
        return None
    innovations, has_innovation = prewhiten(features, is_observed)
    count = has_innovation.cumsum(axis=1)
    is_early = has_innovation & (2 * count <= count[:, -1:])
    is_usable = is_early.any(axis=1)
    if (dof := np.count_nonzero(is_usable) - 1) < 1:
        return None
    early, late = (
        average_observed(innovations * half, half, axis=-1)[:, is_usable, 0]
        for half in (is_early, has_innovation & ~is_early)
    )
    between, within = (early + late).var(axis=1), (early - late).var(axis=1)
    is_significant = between > fdtri(dof, dof, 0.95) * within + COLLINEARITY
    return average_observed(features, is_observed, axis=-1) if is_significant.any() else None


def prewhiten(features: Array, is_observed: Array) -> tuple[Array, Array]:
    """Return the residuals of an AR(1) fit within the trials, and where they are observed."""
    both = is_observed[:, 1:] & is_observed[:, :-1]
    deviations = features - average_observed(features, is_observed, axis=-1)
    current = deviations[..., 1:] * both
    products = np.einsum("krt,krt->k", current, deviations[..., :-1])
    coefficients = products / (np.einsum("krt,krt->k", current, current) + COLLINEARITY)
    return (features[..., 1:] - coefficients[:, None, None] * features[..., :-1]) * both, both


def average_observed(features: Array, is_observed: Array, axis: int) -> Array:
    return features.sum(axis, keepdims=True) / is_observed.sum(axis, keepdims=True).clip(1)


@kernel
def _find_change_point(feature: Array, start: int, stop: int) -> tuple[float, int, int, int]:
    """Return the gain of the best step in a segment, and the segment's start, step and stop."""
    n, total = stop - start, feature[start:stop].sum()
    cumulative, best_gain, point = 0.0, -1.0, stop
    for n_before in range(1, n + 1):
        cumulative += feature[start + n_before - 1]
        gain = (cumulative - total / n * n_before) ** 2 / (n_before * (n - n_before) / n + 1)
        if gain > best_gain:
            best_gain, point = gain, start + n_before
    return best_gain, start, point, stop
