"""Inject a coupling of known strength into recorded series.

The series keep their gaps, autocorrelation and marginal distribution. A detection rate thus
applies to this recording, which that of a parametric simulation of the same length may not.
All arrays are indexed [trial, time].
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from .._core.jit import Array, kernel


def shift_circularly(series: Sequence[Array], rng: np.random.Generator) -> Array:
    """Shift all of ``series`` by one offset that removes any real coupling. Gaps do not move.

    With several trials the offset is a whole number of trials, as one may be shorter than the lags.
    """
    n_trials, n_times = series[0].shape
    flat_series = np.array(series).reshape(len(series), -1)
    is_missing = np.isnan(flat_series)
    if n_trials > 1:
        offset = n_times * rng.integers(1, n_trials)
    else:
        offset = round(np.quantile(np.flatnonzero(~is_missing[0]), rng.uniform(0.2, 0.8)))
    # Values move only among times at which the same series are missing.
    missing_patterns = 2.0 ** np.arange(len(flat_series)) @ is_missing
    for pattern in np.unique(missing_patterns):
        indices = np.flatnonzero(missing_patterns == pattern)
        shift = -indices.searchsorted(offset)
        flat_series[:, indices] = np.roll(flat_series[:, indices], shift, axis=1)
    return flat_series.reshape(-1, n_trials, n_times)


class CouplingInjector:
    """Creates copies of ``target`` that depend on a source.

    The coupling is added to the target's normal scores, and its values are then reordered by the
    new ranks. That keeps the marginal distribution: counts, labels and the share of zeros.
    """

    def __init__(self, target: Array, rng: np.random.Generator) -> None:
        self.is_observed = ~np.isnan(target)
        values = target[self.is_observed]
        order = np.lexsort([rng.random(len(values)), values])  # ties are broken at random
        self.sorted_values = values[order]
        self.scores = np.full(target.shape, np.nan)
        self.scores[self.is_observed] = ndtri((order.argsort() + 0.5) / len(values))

        # Fit an AR(1) model to the scores.
        previous, current = self.scores[:, :-1], self.scores[:, 1:]
        is_complete = ~np.isnan(previous + current)
        previous, current = previous[is_complete], current[is_complete]
        slope = previous @ current / max(previous @ previous, 1)
        self.ar_coefficient = float(np.clip(slope, -1, 1))
        residuals = current - self.ar_coefficient * previous
        self.innovation_sd = float(np.sqrt(np.sum(residuals**2) / max(len(residuals), 1)))

    def inject_coupling(self, source: Array, lag: int, strength: float) -> Array:
        """Return a copy of the target that depends on ``source`` at ``lag``.

        ``strength`` is the target's shift, in SDs of its innovations, for a source value of +1 SD.
        """
        response = np.zeros(source.shape)
        response[:, lag:] = strength * self.innovation_sd * _compute_normal_scores(source)[:, :-lag]
        _apply_ar_filter(response, self.ar_coefficient)
        reordered = np.empty(len(self.sorted_values))
        reordered[(self.scores + response)[self.is_observed].argsort()] = self.sorted_values
        coupled_target = np.full(source.shape, np.nan)
        coupled_target[self.is_observed] = reordered
        return coupled_target


def _compute_normal_scores(series: Array) -> Array:
    """Return normal scores with mean 0 and SD 1. Ties share a score, and gaps get 0."""
    is_observed = ~np.isnan(series)
    _, level_indices, counts = np.unique(
        series[is_observed], return_inverse=True, return_counts=True
    )
    quantiles = ndtri((counts.cumsum() - counts / 2) / counts.sum())[level_indices]
    scores = np.zeros(series.shape)
    scores[is_observed] = (quantiles - quantiles.mean()) / (quantiles.std() or 1)
    return scores


@kernel
def _apply_ar_filter(values: Array, coefficient: float) -> None:
    """Filter each trial of ``values`` in place with an AR(1) recursion."""
    for trial in values:
        for t in range(1, len(trial)):
            trial[t] += coefficient * trial[t - 1]
