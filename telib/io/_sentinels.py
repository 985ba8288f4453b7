"""Detect a number that is probably a sentinel for missing values, such as -999."""

import re

import numpy as np

_COMMON_SENTINELS = [-999, -999.9, -9999, -9999.9, -99999, 999, 999.9, 9999, 9999.9, 99999, -99.9]
_N_NEIGHBORS = 10  # distinct values to compare with


def detect_sentinel(values: np.ndarray) -> float | None:
    """Test the two extremes, and the common sentinels that lie between them."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    extremes = [
        x for x in (low, high) if _has_sentinel_digits(x) or (x and _is_repeated(values, x))
    ]
    interior = [x for x in _COMMON_SENTINELS if low < x < high and _is_repeated(values, x)]
    if not extremes and not interior:
        return None
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for extreme in extremes:
        direction = 1 if extreme == low else -1
        if len(levels) > 1 and _is_outlier(levels[::direction], counts[::direction][0]):
            return extreme
    for index in np.searchsorted(levels, interior):
        neighbor_counts = [*counts[:index][-_N_NEIGHBORS:], *counts[index + 1 :][:_N_NEIGHBORS]]
        if counts[index] >= 2 * max(neighbor_counts):
            return levels[index]
    return None


def _is_repeated(values: np.ndarray, x: float) -> bool:
    return bool(np.count_nonzero(values == x) > 1)


def _has_sentinel_digits(x: float) -> bool:
    return bool(re.fullmatch(r"(-99+|999+)0*", f"{x:.10g}".replace(".", ""))) or abs(x) >= 1e20


def _is_outlier(levels: np.ndarray, count: int) -> bool:
    """Return whether the extreme ``levels[0]``, seen ``count`` times, meets 2 of 3 criteria."""
    extreme, others = levels[0], levels[1:]
    gap = abs(others[0] - extreme)
    spacings = abs(np.diff(others[:_N_NEIGHBORS]))
    is_isolated_spike = count > 1 and len(spacings) > 2 and gap > 10 * np.median(spacings)
    is_out_of_range = gap > abs(others[-1] - others[0]) / 2 or extreme < 0 <= others[0]
    return sum([_has_sentinel_digits(extreme), is_isolated_spike, is_out_of_range]) >= 2
