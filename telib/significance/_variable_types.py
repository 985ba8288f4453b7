"""Step 1: the one rule that decides whether a series is continuous or categorical."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.jit import Array
from .._core.series import as_array, copy_index, count_samples
from ..symbols import as_real_numbers, quantile_bins

DEFAULT_BINS = 4
# Numbers with so few distinct values are categories. As measurements, binned series would show a
# false link against the true direction.
MAX_CATEGORIES = 8
MIN_COUNT_PER_CELL = 5  # with fewer observations, a table is undersampled
# Both ratios are 1 for arbitrary codes. Without the first, counts would be taken as codes; rounded
# white noise has about 0.4. Without the second, so would a rounded chaotic map.
_MAX_STEP_RATIO = 0.7
_MAX_SUCCESSOR_RATIO = 0.1


@dataclass(frozen=True, eq=False)
class TypedSeries:
    """A series with its name and type. The tests take one in place of a series, as it is."""

    name: str
    series: Any
    values: Array | None  # None unless the series holds numbers or booleans
    levels: Array | None  # the sorted distinct values; None if the rule did not need them
    is_continuous: bool

    @classmethod
    def from_labels(cls, name: str, codes: Array) -> Self:
        """Return a categorical series whose integer ``codes`` have no order. NaN is a gap."""
        return cls(name, codes, None, None, False)

    @property
    def size(self) -> int:
        return count_samples(self.series)

    def replace_values(self, array: Array) -> Self:
        """Return a series with the same name and type, and the samples in ``array``."""
        return replace(self, series=array, values=None if self.values is None else array)

    def mark_categories(self) -> Any:
        """Return the categories or, for a continuous series, 0 with NaN in its gaps."""
        if self.is_continuous and self.values is not None:
            return copy_index(self.series, self.values * 0.0)
        return self.symbolize(None)

    def symbolize(self, n_bins: int | None) -> Any:
        """Return bins, or categories that are numbered upward if they are few numbers."""
        if self.is_continuous:
            return quantile_bins(self.series, n_bins or DEFAULT_BINS)
        if self.levels is not None and len(self.levels) <= MAX_CATEGORIES:
            return quantile_bins(self.series, MAX_CATEGORIES)
        return self.series


def infer_type(name: str, series: ArrayLike | TypedSeries, n_bins: int | None) -> TypedSeries:
    """Type a series. ``n_bins``, unless it is None, marks numbers as continuous."""
    if isinstance(series, TypedSeries):
        return series
    values = _extract_numbers(name, series)
    if values is None or values.dtype.kind == "b":
        return TypedSeries(name, series, values, None, False)
    is_integer = values.dtype.kind in "iu"
    if n_bins is None and is_integer and int(values.max()) - int(values.min()) < MAX_CATEGORIES:
        return TypedSeries(name, series, values, None, False)  # as below, without a sort
    if np.isinf(values).any():
        raise ValueError(f"{name} holds inf: replace it by NaN, which marks a gap")

    observed = values[values == values]
    levels = np.unique(observed)
    is_categorical = n_bins is None and (
        len(levels) <= MAX_CATEGORIES
        or (could_be_codes(levels, observed) and not _has_order(levels, observed))
    )
    return TypedSeries(name, series, values, levels, not is_categorical)


def could_be_codes(levels: Array, observed: Array) -> bool:
    """Return whether the distinct values ``levels`` are integers that repeat in ``observed``."""
    return len(observed) >= 2 * len(levels) and not (levels % 1).any()


def has_small_steps(integers: Array) -> bool:
    """Return whether successive different ``integers`` are closer than random ones would be."""
    steps = np.diff(integers.astype(float))
    expected = _expect_square(integers) * np.count_nonzero(steps)
    return bool(steps @ steps < _MAX_STEP_RATIO * expected)


def _has_order(levels: Array, observed: Array) -> bool:
    """Return whether steps are small, or adjacent values are followed by adjacent values."""
    ranks = levels.searchsorted(observed)
    if has_small_steps(observed) or has_small_steps(ranks):
        return True
    changes = ranks[np.diff(ranks, prepend=-1) != 0]
    current, successors = changes[:-1], changes[1:].astype(float)
    counts = np.bincount(current)
    means, squares = (
        np.bincount(current, successors**power)[counts > 0] / counts[counts > 0] for power in (1, 2)
    )
    squared_differences = squares[1:] + squares[:-1] - 2 * means[1:] * means[:-1]
    return bool(squared_differences.mean() < _MAX_SUCCESSOR_RATIO * _expect_square(ranks))


def _expect_square(integers: Array) -> float:
    """Return the mean squared difference of two distinct random integers in the same range."""
    n_levels = float(integers.max()) - float(integers.min()) + 1
    return n_levels * (n_levels + 1) / 6


def _extract_numbers(name: str, series: ArrayLike) -> Array | None:
    """Return the numbers or booleans of a series, or None if it holds labels or only gaps."""
    if getattr(getattr(series, "dtype", None), "name", "") in ("category", "str", "string"):
        return None
    values = as_array(name, series)
    if values.dtype.kind == "O":
        label_types = str | bytes | bool | np.bool_
        if any(issubclass(kind, label_types) for kind in {*map(type, values.flat)}):
            return None
        try:
            values = as_real_numbers(values)
        except TypeError:  # labels of some other type
            return None
    if values.dtype.kind not in "biuf" or not (values == values).any():
        return None
    return values
