"""Compute the conditional mutual information I(target; source | condition), in nats."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .alignment import Windows
from .counting import (
    Cells,
    count_cells,
    count_sorted,
    count_table,
    count_tables,
    get_columns_at_lag,
    is_dense,
    sort_rows,
)
from .encoding import Coded
from .jit import Array, inline_kernel, kernel
from .parallel import stop_if_cancelled

ROUNDING_TOLERANCE = 1e-13  # the cancellation error of the four n log n sums, in nats
TIE_TOLERANCE = 1e-12  # statistics that differ by less than this are tied
_N_LOG_N = np.arange(2048) * np.log(np.arange(2048).clip(1))


def compute_information(windows: Windows, lag: int) -> tuple[float, int]:
    """Return the information at ``lag``, and the number of observations."""
    if is_dense(windows):
        return _compute_table_information(count_table(windows, lag))
    cells = count_cells(*get_columns_at_lag(windows, lag))
    (_, target_margin), (_, source_margin), (_, condition_margin) = cells.margins
    return _compute_from_margins(cells.counts, target_margin, source_margin, condition_margin)


def compute_information_by_lag(windows: Windows, lags: Array) -> Array:
    """Return two rows: the information and the number of observations at each of ``lags``."""
    if is_dense(windows):
        batches = [compute_tables_information(tables) for tables in count_tables(windows, lags)]
        return batches[0] if len(batches) == 1 else np.concatenate(batches, axis=1)
    results = np.empty((2, len(lags)))
    for k, lag in enumerate(lags.tolist()):
        stop_if_cancelled()
        results[:, k] = compute_information(windows, lag)
    return results


def bind_information(condition: Coded, fixed: Coded, n_states: int) -> Callable[[Array], float]:
    """Return a function that maps ``codes``, without gaps, to I(codes; fixed | condition).

    The rows of a sparse table are sorted once, so that each call is one pass over them.
    """
    windows = Windows(condition, (fixed[0], n_states), fixed, fixed[0].shape)
    if is_dense(windows):
        return lambda codes: compute_information(replace(windows, target=(codes, n_states)), 0)[0]
    rows, starts = sort_rows(condition[0], fixed[0])
    condition_margin, fixed_margin = (sizes[sizes > 0] for sizes in map(np.bincount, starts))

    def compute_sparse_information(codes: Array) -> float:
        codes_margin, joint_counts = count_sorted(rows, starts, codes, n_states)
        return _compute_from_margins(joint_counts, fixed_margin, codes_margin, condition_margin)[0]

    return compute_sparse_information


def compute_local_information(cells: Cells) -> Array:
    """Return the local information of each cell at index ``code + 1``, and NaN at index 0."""
    target_margin, source_margin, condition_margin = (
        counts[group] for group, counts in cells.margins
    )
    nats = np.full(cells.occupied[-1] + 2, np.nan)
    nats[cells.occupied + 1] = np.log(
        (cells.counts / target_margin) / (source_margin / condition_margin)
    )
    return nats


@inline_kernel
def _sum_n_log_n(counts: Array) -> float:
    total = 0.0
    for i in range(len(counts)):
        n = np.uint32(counts[i])
        total += _N_LOG_N[n] if n < len(_N_LOG_N) else n * math.log(n)
    return total


@inline_kernel
def _compute_from_margins(
    joint_counts: Array, target_margin: Array, source_margin: Array, condition_margin: Array
) -> tuple[float, int]:
    """Return H(target | condition) - H(target | condition, source), and the total count."""
    n_observations = 0
    for i in range(len(condition_margin)):
        n_observations += condition_margin[i]
    without_source = _sum_n_log_n(condition_margin) - _sum_n_log_n(target_margin)
    given_source = _sum_n_log_n(source_margin) - _sum_n_log_n(joint_counts)
    nats = (without_source - given_source) / max(n_observations, 1)
    return (nats if nats > ROUNDING_TOLERANCE else 0.0), n_observations


@kernel
def compute_tables_information(tables: Array) -> Array:
    """Return two rows: the information in each table, and its total count."""
    n_tables, n_conditions, n_targets, n_sources = tables.shape
    target_margin = np.empty(n_conditions * n_targets, np.int64)
    source_margin = np.empty(n_conditions * n_sources, np.int64)
    condition_margin = np.empty(n_conditions, np.int64)
    results = np.empty((2, n_tables))
    joint_counts = tables.reshape((n_tables, n_conditions * n_targets * n_sources))
    for k in range(n_tables):
        source_margin[:] = 0
        for c in range(n_conditions):
            condition_margin[c] = 0
            for t in range(n_targets):
                total = 0
                for s in range(n_sources):
                    total += tables[k, c, t, s]
                    source_margin[np.uint64(c * n_sources + s)] += tables[k, c, t, s]
                target_margin[np.uint64(c * n_targets + t)] = total
                condition_margin[c] += total
        results[0, k], results[1, k] = _compute_from_margins(
            joint_counts[k], target_margin, source_margin, condition_margin
        )
    return results


@kernel
def _compute_table_information(table: Array) -> tuple[float, int]:
    results = compute_tables_information(table)
    return results[0, 0], int(results[1, 0])
