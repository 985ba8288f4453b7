"""Plug-in estimators of entropy, mutual information and transfer entropy for symbols."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ._core.alignment import (
    EmbeddingParameters,
    Given,
    Windows,
    align_windows,
    require_windows,
    validate_lag,
)
from ._core.checks import get_nats_per_unit, validate_integers
from ._core.counting import count_cells, get_columns_at_lag
from ._core.information import (
    compute_information,
    compute_information_by_lag,
    compute_local_information,
)
from ._core.jit import Array

_NO_TARGET_HISTORY = EmbeddingParameters(target_history=0)


def entropy(
    x: ArrayLike, *, given: Given = (), axis: int | None = None, base: float = math.e
) -> float:
    """Return the Shannon entropy of ``x``.

    Parameters
    ----------
    x
        A series of symbols.
    given, axis, base
        As in :func:`transfer_entropy`.

    Returns
    -------
    float
        The entropy, conditional on ``given``, in nats by default.

    Examples
    --------
    >>> round(entropy(["sun", "sun", "rain", "snow"], base=2), 6)
    1.5
    """
    windows = align_windows({"x": x, "itself": x}, 0, _NO_TARGET_HISTORY, given, axis)
    return _estimate_information(windows, 0, base)


def mutual_information(
    x: ArrayLike, y: ArrayLike, *, given: Given = (), axis: int | None = None, base: float = math.e
) -> float:
    """Return the mutual information of ``x`` and ``y`` at lag 0.

    Parameters
    ----------
    x, y
        Series of symbols, of the same shape.
    given, axis, base
        As in :func:`transfer_entropy`.

    Returns
    -------
    float
        The mutual information, conditional on ``given``, in nats by default.

    Examples
    --------
    >>> round(mutual_information([0, 0, 1, 1], [1, 1, 0, 0], base=2), 6)
    1.0
    """
    windows = align_windows({"x": x, "y": y}, 0, _NO_TARGET_HISTORY, given, axis)
    return _estimate_information(windows, 0, base)


def rate_of_change(x: ArrayLike, *, axis: int | None = None) -> float:
    """Return the effective rate of change (ERC) of ``x``.

    Parameters
    ----------
    x
        A series of symbols.
    axis
        The time axis of 2-D input.

    Returns
    -------
    float
        The fraction of steps at which ``x`` changes. Steps with a missing value are excluded.

    Examples
    --------
    >>> rate_of_change([0, 0, 1, 1, 0])
    0.5
    """
    windows = align_windows({"x": x, "itself": x}, 1, _NO_TARGET_HISTORY, (), axis)
    _, (current, _), (previous, _) = get_columns_at_lag(windows, 1)
    is_complete = (current | previous) >= 0
    n_steps = int(np.count_nonzero(is_complete))
    require_windows(n_steps)
    return int(np.count_nonzero(is_complete & (current != previous))) / n_steps


def transfer_entropy(
    source: ArrayLike,
    target: ArrayLike,
    *,
    lag: int = 1,
    target_history: int = 1,
    source_history: int = 1,
    target_lag: int = 1,
    given: Given = (),
    axis: int | None = None,
    base: float = math.e,
) -> float:
    """Return the information in the source's past about the target, given the target's past.

    Parameters
    ----------
    source, target
        Symbols of any type: integers, booleans, strings, categories. NaN, None and masked entries
        are missing values, and only the windows that contain one are dropped. Samples are assumed
        to be evenly spaced, and a pandas or xarray index of times or numbers must be: months and
        business days count as even. Discretise continuous values first, for example with
        :func:`quantile_bins`.
    lag
        Relates ``source[t - lag]`` to ``target[t]``. At least 1.
    target_history, source_history
        The number of consecutive samples in each history.
    target_lag
        The target's history ends at ``t - target_lag``.
    given
        ``(series, lag)`` pairs to condition on, each read at ``t - lag``.
    axis
        The time axis of 2-D input. Trials are pooled, and no window spans two.
    base
        The base of the logarithm: e for nats, or 2 for bits.

    Returns
    -------
    float
        The plug-in estimate of the transfer entropy, at least 0.

    Examples
    --------
    >>> source = [0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0]
    >>> target = [0, 0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1]
    >>> round(transfer_entropy(source, target, base=2), 4)
    0.9868
    """
    lag = validate_lag(lag)
    embedding = EmbeddingParameters(target_history, source_history, target_lag)
    windows = align_windows({"source": source, "target": target}, lag, embedding, given, axis)
    return _estimate_information(windows, lag, base)


def local_transfer_entropy(
    source: ArrayLike,
    target: ArrayLike,
    *,
    lag: int = 1,
    target_history: int = 1,
    source_history: int = 1,
    target_lag: int = 1,
    given: Given = (),
    axis: int | None = None,
    base: float = math.e,
) -> Array:
    """Return the transfer entropy at each time.

    The mean of the defined values is the :func:`transfer_entropy`. A negative value means that the
    source's past lowered the probability of the observed target value.

    Parameters
    ----------
    source, target, lag, target_history, source_history, target_lag, given, axis, base
        As in :func:`transfer_entropy`.

    Returns
    -------
    numpy.ndarray
        The local values, in the shape of ``target``, with NaN where the window is incomplete.

    Examples
    --------
    >>> local_transfer_entropy([0, 1, 1, 0, 0], [0, 0, 1, 1, 0], base=2).tolist()
    [nan, 1.0, 1.0, 1.0, 1.0]
    """
    lag = validate_lag(lag)
    embedding = EmbeddingParameters(target_history, source_history, target_lag)
    windows = align_windows({"source": source, "target": target}, lag, embedding, given, axis)
    cells = count_cells(*get_columns_at_lag(windows, lag))
    require_windows(len(cells.occupied))
    local_values = compute_local_information(cells) / get_nats_per_unit(base)
    return windows.map_to_target(local_values, cells.row_codes, axis)


def lag_profile(
    source: ArrayLike,
    target: ArrayLike,
    lags: Iterable[int],
    *,
    target_history: int = 1,
    source_history: int = 1,
    target_lag: int = 1,
    given: Given = (),
    axis: int | None = None,
    base: float = math.e,
) -> Array:
    """Return the :func:`transfer_entropy` at each of ``lags``, much faster than a loop.

    Parameters
    ----------
    source, target, target_history, source_history, target_lag, given, axis, base
        As in :func:`transfer_entropy`.
    lags
        The lags to evaluate, each at least 1.

    Returns
    -------
    numpy.ndarray
        One value per lag, in the order of ``lags``.

    Examples
    --------
    >>> source = np.random.default_rng(0).integers(0, 2, 10_000)
    >>> lag_profile(source, np.roll(source, 2), [1, 2, 3], base=2).round(2).tolist()
    [0.0, 1.0, 0.0]
    """
    lags = validate_integers("lags", lags, 1)
    embedding = EmbeddingParameters(target_history, source_history, target_lag)
    windows = align_windows({"source": source, "target": target}, max(lags), embedding, given, axis)
    nats, n_observations = compute_information_by_lag(windows, np.array(lags))
    require_windows(np.count_nonzero(n_observations) == len(lags))
    return nats / get_nats_per_unit(base)


def _estimate_information(windows: Windows, lag: int, base: float) -> float:
    nats, n_observations = compute_information(windows, lag)
    require_windows(n_observations)
    return nats / get_nats_per_unit(base)
