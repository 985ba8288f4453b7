"""The shift test and the shuffle test, whose null hypothesis is that the series are independent."""

from functools import partial, reduce

import numpy as np

from .._core.alignment import Windows, require_windows
from .._core.counting import get_columns_at_lag
from .._core.information import compute_information_by_lag
from .._core.jit import Array
from ._diagnostics import Comparison, Diagnostics, diagnose_table, list_trailing_lags
from ._regression import compute_critical_value
from ._shifting import compute_shifted_information, plan_shifts
from ._shuffling import compute_shuffled_information


def run_shuffle_test(
    windows: Windows, lags: Array, n_surrogates: int, rng: np.random.Generator
) -> Comparison:
    profile, counts = compute_information_by_lag(windows, lags)
    require_windows(counts.max())
    lags, profile, counts = (values[counts > 0] for values in (lags, profile, counts))
    shuffled = [
        compute_shuffled_information(windows, lag, n_surrogates, rng) for lag in lags.tolist()
    ]
    best = int(profile.argmax())
    surrogates = reduce(np.maximum, shuffled)
    return Comparison(
        lags,
        profile,
        surrogates,
        null_mean=shuffled[best].mean(),
        n_observations=int(counts[best]),
        diagnose=partial(_diagnose, windows, windows, lags, profile, surrogates),
    )


def run_shift_test(
    windows: Windows, lags: Array, n_surrogates: int, rng: np.random.Generator
) -> Comparison:
    central, shifts = plan_shifts(windows, lags, n_surrogates)
    nats, counts = compute_shifted_information(central, lags, shifts)
    lags, nats, counts = (values[..., counts[0] > 0] for values in (lags, nats, counts))
    # Gaps move with the source. A surrogate that they leave more data has less bias, so it is
    # scaled up to match, and one that they leave none is no surrogate.
    scaled = (nats * np.maximum(1, counts / counts[0]))[counts.any(axis=1)][1:]
    require_windows(len(scaled))
    best = int(nats[0].argmax())
    surrogates = scaled.max(axis=1)
    return Comparison(
        lags,
        nats[0],
        surrogates,
        null_mean=np.median(scaled[:, best]),  # shifts that land on a link would inflate the mean
        n_observations=int(counts[0, best]),
        diagnose=partial(_diagnose, windows, central, lags, nats[0], surrogates),
        n_sure_ties=int(np.isin(lags[best] - lags, shifts).sum()),
    )


INDEPENDENCE_TESTS = {"shift": run_shift_test, "shuffle": run_shuffle_test}


def _diagnose(
    windows: Windows, tested: Windows, lags: Array, profile: Array, surrogates: Array
) -> Diagnostics:
    columns = get_columns_at_lag(tested, int(lags[profile.argmax()]))
    nearby = partial(_measure_nearby, windows, lags, profile)
    diagnostics = diagnose_table(columns, lags, profile, surrogates, nearby)
    return diagnostics._replace(sign=_find_sign(*(codes for codes, _ in columns)))


def _find_sign(condition: Array, target: Array, source: Array) -> int:
    """Return the sign of the codes' covariance within conditions, or 0 if it is not significant."""
    is_complete = (condition | target | source) >= 0
    groups, products = condition[is_complete], 1.0
    for codes in target[is_complete], source[is_complete]:
        means = np.bincount(groups, codes) / np.bincount(groups).clip(1)
        products = products * (codes - means[groups])
    total = np.sum(products)
    return int(np.sign(total)) if total**2 > compute_critical_value(1) * np.sum(products**2) else 0


def _measure_nearby(windows: Windows, lags: Array, profile: Array) -> dict[int, float]:
    """Measure the nearby lags on common observations, as offsets from the best lag's value."""
    best, n_times = int(lags[profile.argmax()]), windows.shape[-1]
    first = max(windows.start, best + windows.source_start)
    nearby = [1, *list_trailing_lags(lags, (n_times - first) // 4)]
    common = windows.restrict_times(first, n_times + nearby[-1])
    nats, _ = compute_information_by_lag(common, np.array([best, *nearby]))
    return dict(zip(nearby, (nats[1:] - nats[0] + profile.max()).tolist()))
