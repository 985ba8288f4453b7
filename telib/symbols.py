"""Discretise continuous values into symbols, and combine symbols.

Each function returns integers as floats, so that NaN can mark a missing symbol. A pandas or
xarray input keeps its index.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._core.alignment import encode_aligned_series
from ._core.checks import validate_integer
from ._core.encoding import GAP, join_codes
from ._core.jit import Array, kernel
from ._core.series import (
    EXACT_INTEGER_LIMIT,
    as_array,
    copy_index,
    is_missing_value,
    is_pandas,
    is_xarray,
    move_time_axis_last,
)
from ._core.time_axis import validate_indexes

MAX_ORDER = 12
MAX_BINS = 10_000
_MAX_LINEAR_SCAN_EDGES = 64  # up to this many edges, a linear scan is faster than a binary search
_BLOCK_SIZE = 1024  # windows per block, few enough to fit in the CPU cache
_N_PERMUTATIONS = 8  # a single random numbering can show an order by chance


def ordinal_patterns(
    x: ArrayLike, *, order: int = 3, delay: int = 1, axis: int | None = None
) -> Any:
    """Return the ordinal pattern of each window of ``x``.

    A pattern is stored at the index of its window's last sample, so it uses no future values.
    Patterns are numbered in the lexicographic order of their ranks: 0 is increasing, and ``order! -
    1`` is decreasing. Of two equal values, the earlier ranks lower.

    Parameters
    ----------
    x
        Real numbers.
    order
        The number of samples in a window, from 2 to 12.
    delay
        The number of steps between the samples of a window.
    axis
        The time axis of 2-D input.

    Returns
    -------
    numpy.ndarray, or pandas or xarray object
        The patterns, in the shape of ``x``. A window that is incomplete or contains a missing value
        gives NaN.

    Examples
    --------
    >>> ordinal_patterns([4, 7, 9, 10, 6, 3]).tolist()
    [nan, nan, 0.0, 0.0, 3.0, 5.0]
    """
    order = validate_integer("order", order, 2, MAX_ORDER)
    delay = validate_integer("delay", delay, 1)
    values = move_time_axis_last("x", as_real_numbers(x), axis)
    validate_indexes({"x": x}, axis, lagged=True)
    span = (order - 1) * delay
    if span >= values.shape[-1]:
        raise ValueError(
            f"a pattern of order {order} and delay {delay} needs {span + 1:,} samples, "
            f"and x has {values.shape[-1]:,}"
        )
    patterns = np.empty(values.shape)
    _encode_patterns(values.ravel(), order, delay, patterns.reshape(-1)[span:])
    patterns[..., :span] = np.nan
    return copy_index(x, patterns.swapaxes(-1, int(axis or 0)))


def quantile_bins(x: ArrayLike, n_bins: int) -> Any:
    """Discretise ``x`` into bins of equal frequency.

    Equal values share a bin. A value whose frequency exceeds that of one bin, such as a rainfall of
    0, takes one bin, and the remaining values share the others. Every bin is therefore used if
    there are enough distinct values.

    Parameters
    ----------
    x
        Real numbers. Trials are binned together.
    n_bins
        The number of bins, from 2 to 10,000.

    Returns
    -------
    numpy.ndarray, or pandas or xarray object
        The bin indices, from 0 in increasing order of value, with NaN for missing values.

    Examples
    --------
    >>> quantile_bins([0, 0, 0, 0, 0, 0, 0.1, 0.4, 2.0, 9.5], 3).tolist()
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0]
    """
    n_bins = validate_integer("n_bins", n_bins, 2, MAX_BINS)
    values = as_real_numbers(x)
    distinct, counts = np.unique(_drop_missing(values), return_counts=True)
    edges = (
        distinct[1:] if len(distinct) <= n_bins else distinct[_find_balanced_cuts(counts, n_bins)]
    )
    return copy_index(x, _assign_bins(values, edges))


def uniform_bins(x: ArrayLike, n_bins: int) -> Any:
    """Discretise ``x`` into bins of equal width between its minimum and its maximum.

    Parameters
    ----------
    x
        Real numbers, none of them infinite. Trials are binned together.
    n_bins
        The number of bins, from 2 to 10,000.

    Returns
    -------
    numpy.ndarray, or pandas or xarray object
        The bin indices, from 0 in increasing order of value, with NaN for missing values.

    Examples
    --------
    >>> uniform_bins([0.0, 1.0, 2.5, 9.0], 3).tolist()
    [0.0, 0.0, 0.0, 2.0]
    """
    n_bins = validate_integer("n_bins", n_bins, 2, MAX_BINS)
    values = as_real_numbers(x)
    observed = _drop_missing(values)
    low, high = float(observed.min()), float(observed.max())
    if not math.isfinite(high - low):
        raise ValueError(
            f"x has an infinite range, from {low} to {high}: "
            "replace inf by NaN, or use quantile_bins"
        )
    edges = np.linspace(low, high, n_bins + 1)[1:-1]
    return copy_index(x, _assign_bins(values, edges[edges > low]))


def combine_symbols(*series: ArrayLike, axis: int | None = None) -> Any:
    """Return the joint state of several series, so that they can act as one source.

    Parameters
    ----------
    *series
        Two or more series of symbols, with the same shape and index.
    axis
        The time axis of 2-D input.

    Returns
    -------
    numpy.ndarray, or pandas or xarray object
        One label for each combination that occurs, with NaN where any series is missing. The labels
        are arbitrary: they compare only within one result, and a test's ``sign`` has no meaning.

    Examples
    --------
    >>> joint = combine_symbols([0, 0, 1, 0, 1], ["dry", "wet", "dry", "dry", None])
    >>> (joint == joint[0]).tolist(), bool(np.isnan(joint[4]))
    ([True, False, False, True, False], True)
    """
    if len(series) < 2:
        raise TypeError(f"combine_symbols takes at least 2 series as arguments, not {len(series)}")
    named = {f"series[{k}]": symbols for k, symbols in enumerate(series)}
    columns, shape = encode_aligned_series(named, axis, lagged=False)
    codes, _ = reduce(join_codes, ((codes.ravel(), n_states) for codes, n_states in columns))
    codes = codes.reshape(shape).swapaxes(-1, int(axis or 0))
    joint = np.full(codes.shape, np.nan)
    joint[codes != GAP] = _renumber_without_order(codes[codes != GAP])
    indexed = (symbols for symbols in series if is_pandas(symbols) or is_xarray(symbols))
    joint = copy_index(next(indexed, None), joint)
    return joint.rename(None) if hasattr(joint, "name") else joint


def _renumber_without_order(codes: Array) -> Array:
    """Renumber ``codes`` from 0, with large steps between successive states.

    The significance tests take integers with small steps as continuous.
    """
    states, ranks = np.unique(codes, return_inverse=True)
    rng = np.random.default_rng(0)
    permutations = (rng.permutation(len(states)).astype(float) for _ in range(_N_PERMUTATIONS))
    return max(permutations, key=lambda labels: np.square(np.diff(labels[ranks])).sum())[ranks]


def as_real_numbers(x: ArrayLike) -> Array:
    """Convert ``x`` to a real array.

    Integers too large for float64 are offset by their minimum, which leaves every symbol unchanged.
    """
    values = as_array("x", x)
    if values.dtype.kind in "iu":
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if values.size and max(-int(values.min()), int(values.max())) >= EXACT_INTEGER_LIMIT:
            return (values - values.min()).view(np.uint64)
        return values
    if values.dtype.kind in "bf":
        return values.astype(float, copy=False)
    if values.dtype.kind != "O":
        raise TypeError(f"x must hold real numbers, not {values.dtype}")
    # np.vectorize would warn when Python compares a NaN.
    is_observed = ~np.fromiter(map(is_missing_value, values.flat), bool).reshape(values.shape)
    numbers = np.full(values.shape, np.nan)
    try:
        numbers[is_observed] = values[is_observed]
        is_large = abs(numbers) >= EXACT_INTEGER_LIMIT
        if (numbers[is_large] != values[is_large]).any():
            numbers[is_observed] = values[is_observed] - values[is_observed].min()
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"x must hold real numbers ({error})") from error
    return numbers


def _drop_missing(values: Array) -> Array:
    observed = values[values == values]
    if observed.size == 0:
        raise ValueError(
            f"x has no observed values: all of its {values.size:,} samples are missing"
        )
    return observed


def _assign_bins(values: Array, edges: Array) -> Array:
    if len(edges) > _MAX_LINEAR_SCAN_EDGES:
        bin_indices = np.searchsorted(edges, values, side="right")
    else:
        bin_indices = sum((values >= edge for edge in edges), np.zeros(values.shape, np.uint8))
    bins = bin_indices.astype(float)
    bins[values != values] = np.nan
    return bins


def _find_balanced_cuts(counts: Array, n_bins: int) -> list[int]:
    """Return the index into ``counts`` at which each bin but the first starts."""
    # Cap each count at the bin size that remains after the larger counts take one bin each.
    largest_counts = np.sort(counts)[: -n_bins - 1 : -1]
    remaining_counts = counts.sum() - np.cumsum(largest_counts) + largest_counts
    max_count = (remaining_counts / np.arange(n_bins, 0, -1)).min()
    cumulative = np.concatenate([[0], np.cumsum(np.minimum(counts, max_count))])

    cuts = [0]
    for n_remaining_bins in range(n_bins, 1, -1):
        ideal_cut = (
            cumulative[cuts[-1]] + (cumulative[-1] - cumulative[cuts[-1]]) / n_remaining_bins
        )
        cut = int(np.searchsorted(cumulative, ideal_cut))
        if ideal_cut - cumulative[cut - 1] < cumulative[cut] - ideal_cut:
            cut -= 1
        cuts.append(min(max(cut, cuts[-1] + 1), len(counts) - n_remaining_bins + 1))
    return cuts[1:]


@kernel
def _encode_patterns(values: Array, order: int, delay: int, patterns: Array) -> None:
    """Compute Lehmer codes: a sample with m successors adds m! for each lower successor.

    Overlapping windows share these counts, so a pattern costs O(order) and not O(order²).
    """
    span = (order - 1) * delay
    block_size = max(_BLOCK_SIZE, span)
    n_lower = np.empty(block_size + span)
    for start in range(0, len(patterns), block_size):
        block = patterns[start : start + block_size]
        earlier = values[start:]
        weight = 1.0
        block[:], n_lower[:] = 0, 0
        for m in range(1, order):
            later = earlier[m * delay :]
            offset = span - m * delay
            weight = weight * m
            for t in range(len(block) + offset):
                not_lower = 0.0 if later[t] >= earlier[t] else np.nan
                n_lower[t] += 1.0 if later[t] < earlier[t] else not_lower
            counts = n_lower[offset:]
            for t in range(len(block)):
                block[t] += weight * counts[t]
