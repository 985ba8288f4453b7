"""Time-shift surrogates: the source is shifted against a fixed window of the target.

The shifts are not circular, so each surrogate keeps the source's autocorrelation (Harris 2020; Yuan
and Shou 2024).
"""

import math
from typing import Any

import numpy as np

from .._core.alignment import Windows, require_windows
from .._core.counting import get_columns_at_lag
from .._core.information import compute_information_by_lag
from .._core.jit import Array

_MIN_RADIUS = 10  # 21 alignments are the fewest that can give p < 0.05
_DEFAULT_RADIUS = 500


def plan_shifts(windows: Windows, lags: Array, n_surrogates: int) -> tuple[Windows, Array]:
    """Return the central window, and the shifts of the source. Shift 0 comes first."""
    start, stop = _find_complete_range(windows, lags)
    n_available = stop - start
    n_times = windows.shape[-1]
    if n_available < 3 * _MIN_RADIUS:
        min_samples = n_times - n_available + 3 * _MIN_RADIUS
        unit = "samples in each trial" if len(windows.shape) == 2 else "samples"
        raise ValueError(
            f"the series is too short for null='shift': it needs at least {min_samples} {unit}, "
            f"and has {n_times}"
        )
    # Shifts shorten the window, so the radius is normally at most 1/8 of the available times. A
    # true peak recurs in one shift per scanned lag, so for a short series the radius grows to at
    # most 1/3, which makes p = 0.04 attainable.
    lag_span = int(lags.max() - lags.min()) + 1
    preferred_radius = min(
        n_available // 8, max(_DEFAULT_RADIUS, math.ceil(n_surrogates * lag_span / 2))
    )
    radius = min(n_available // 3, max(preferred_radius, math.ceil(12.5 * len(lags))))

    n_shifts = min(n_surrogates, 2 * radius)
    n_positive = math.ceil(n_shifts / 2)
    positive_shifts = np.arange(1, n_positive + 1) * (radius // n_positive)
    shifts = np.concatenate([[0], positive_shifts, -positive_shifts[: n_shifts - n_positive]])
    look_ahead = max(0, -int(shifts.min() + lags.min()))
    return windows.restrict_times(start + int(shifts.max()), stop - look_ahead), shifts


def compute_shifted_information(windows: Windows, lags: Array, shifts: Array) -> Array:
    """Return the information and the number of observations, each as [shift, lag]."""
    unique_lags, inverse_indices = np.unique(shifts[:, None] + lags, return_inverse=True)
    return compute_information_by_lag(windows, unique_lags)[:, inverse_indices]


def _find_complete_range(windows: Windows, lags: Array) -> tuple[int, int]:
    """Return the time range of the complete windows, which excludes leading and trailing gaps."""
    layout = windows.layout
    is_complete = np.zeros(layout.n_trials * layout.period, bool)
    # Use the longest lag that has a complete window.
    for lag in np.sort(lags)[::-1].tolist():
        (condition, _), (target, _), (source, _) = get_columns_at_lag(windows, lag)
        is_complete[-len(target) :] = (condition | target | source) >= 0
        if is_complete.any():
            break
    is_complete_in_any_trial: Any = layout.unflatten(is_complete).any(axis=0)
    require_windows(is_complete_in_any_trial.any())
    return int(is_complete_in_any_trial.argmax()), layout.n_times - int(
        is_complete_in_any_trial[::-1].argmax()
    )
