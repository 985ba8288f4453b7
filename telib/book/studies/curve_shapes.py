"""The position, height and width of a noisy curve, and their jackknife errors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.jit import Array

_PEAK_THRESHOLD = 0.8  # a peak is averaged where the curve exceeds this fraction of its maximum


def measure_peak(x: Array, curve: Array) -> tuple[float, float, float]:
    """Return the position, height and full width at half height of the peak of ``curve``.

    Position and height are weighted means over the points above ``_PEAK_THRESHOLD`` times the
    maximum, because the maximum itself is dominated by noise. Without such points, all are NaN.
    """
    x, curve = _interpolate_uniformly(x, curve)
    weights = np.maximum(curve - _PEAK_THRESHOLD * curve.max(), 0)
    if not weights.any():
        return np.nan, np.nan, np.nan
    position, height = np.average([x, curve], axis=1, weights=weights)
    return position, height, np.ptp(x) * np.mean(curve > height / 2)


def measure_rise(x: Array, curve: Array) -> tuple[float, float]:
    """Return the ``x`` where ``curve`` reaches 50% of its last value, and the 25% to 75% width.

    A noisy curve crosses a level many times, so each crossing is estimated from the total length
    of the intervals of ``x`` where ``curve`` is below that level.
    """
    x, curve = _interpolate_uniformly(x, curve)
    quarter, half, three_quarters = (
        np.ptp(x) * np.mean(curve < k / 4 * curve[-1]) for k in (1, 2, 3)
    )
    return x[0] + half, three_quarters - quarter


def compute_jackknife_values(statistic: Callable[[Array], Any], runs: Array) -> Array:
    """Return one jackknife pseudo-value for each run, for ``statistic`` of the mean of ``runs``.

    The values are recentred so that their mean is that statistic. Their standard error is the
    jackknife's, so they can be checked like any other per-run values.
    """
    estimate = np.array(statistic(runs.mean(axis=0)))
    n_runs = len(runs)
    if n_runs == 1:
        return estimate[None]
    leave_one_out = np.array(
        [statistic(np.delete(runs, k, axis=0).mean(axis=0)) for k in range(n_runs)]
    )
    return estimate + (n_runs - 1) * (leave_one_out.mean(axis=0) - leave_one_out)


def _interpolate_uniformly(x: Array, curve: Array) -> tuple[Array, Array]:
    grid = np.linspace(x[0], x[-1], 50_000)
    return grid, np.interp(grid, x, curve)
