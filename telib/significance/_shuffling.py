"""Permutation surrogates: the aligned source column is shuffled.

A shuffle preserves both margins of the (condition, target) × source table, so the shuffled table
can be drawn cell by cell from hypergeometric distributions, at a cost almost independent of the
sample size.
"""

import math

import numpy as np

from .._core.alignment import Windows
from .._core.counting import count_table, get_columns_at_lag, is_dense
from .._core.information import bind_information, compute_tables_information
from .._core.jit import Array, inline_kernel, kernel
from .._core.parallel import split_batches, stop_if_cancelled

_ASSIGNMENTS_PER_DRAW = 15  # assigning this many observations costs as much as one cell draw
_MIN_TABLE_BATCH = 8  # a cell draw for fewer tables costs as much as for this many
_LOG_FACTORIAL = np.array([math.lgamma(n + 1) for n in range(8192)])


def compute_shuffled_information(
    windows: Windows, lag: int, n_surrogates: int, rng: np.random.Generator
) -> Array:
    nats = np.empty(n_surrogates)
    if is_dense(windows):
        table = count_table(windows, lag)[0]
        row_totals = table.sum(axis=2).ravel()
        column_totals = table.sum(axis=(0, 1))
        for batch in split_batches(n_surrogates, cost=256 * table.size):
            tables = draw_tables(row_totals, column_totals, len(nats[batch]), rng)
            nats[batch] = compute_tables_information(tables.reshape(-1, *table.shape))[0]
        return nats

    aligned = get_columns_at_lag(windows, lag)
    is_complete = np.logical_and.reduce([codes >= 0 for codes, _ in aligned])
    condition, target, (source, n_sources) = ((codes[is_complete], n) for codes, n in aligned)
    compute_information = bind_information(condition, target, n_sources)
    for k in range(n_surrogates):
        stop_if_cancelled()
        rng.shuffle(source)
        nats[k] = compute_information(source)
    return nats


def draw_tables(
    row_totals: Array, column_totals: Array, n_tables: int, rng: np.random.Generator
) -> Array:
    """Return random tables[draw, row, column] with ``row_totals`` and ``column_totals``."""
    tables = np.zeros((n_tables, len(row_totals), len(column_totals)), np.int64)
    n_observations = int(row_totals.sum())
    n_draws = (np.count_nonzero(row_totals) - 1) * (np.count_nonzero(column_totals) - 1)
    cell_draw_cost = _ASSIGNMENTS_PER_DRAW * n_draws * max(n_tables, _MIN_TABLE_BATCH)
    if n_observations * n_tables < cell_draw_cost:
        bits = rng.integers(2**64, size=(n_tables, n_observations // 2 + 1), dtype=np.uint64)
        _draw_by_permutation(row_totals, column_totals, tables, bits.view(np.uint32))
    else:
        _draw_by_cell(row_totals, column_totals, tables, rng)
    return tables


@kernel
def _draw_by_permutation(
    row_totals: Array, column_totals: Array, tables: Array, uniforms: Array
) -> None:
    """Assign the observations to the rows by a Fisher-Yates shuffle of their column labels."""
    labels = np.repeat(np.arange(len(column_totals)), column_totals).astype(np.uint32)
    for k in range(len(tables)):
        n_remaining = np.uint64(len(labels))
        table_uniforms = uniforms[k]
        for row in range(len(row_totals)):
            row_counts = tables[k, row]
            for _ in range(row_totals[row]):
                last = n_remaining - np.uint64(1)
                index = (table_uniforms[last] * n_remaining) >> np.uint64(32)
                label = labels[index]
                labels[index], labels[last] = labels[last], label
                n_remaining = last
                row_counts[label] += 1


@kernel
def _draw_by_cell(
    row_totals: Array, column_totals: Array, tables: Array, rng: np.random.Generator
) -> None:
    """Fill one cell of all tables at a time, so that the draws vectorise."""
    n_tables = len(tables)
    column_remaining = np.empty((len(column_totals), n_tables))
    population = np.empty(n_tables)
    row_remaining = np.empty(n_tables)
    cell_counts = np.empty(n_tables)
    for k in range(len(column_totals)):
        column_remaining[k] = column_totals[k]
    n_remaining = row_totals.sum()
    for row in np.flatnonzero(row_totals):
        population[:] = n_remaining
        row_remaining[:] = row_totals[row]
        n_remaining -= row_totals[row]
        for column in np.flatnonzero(column_totals):
            _draw_hypergeometric(
                population, column_remaining[column], row_remaining, cell_counts, rng
            )
            for k in range(n_tables):
                tables[k, row, column] = cell_counts[k]
                row_remaining[k] -= cell_counts[k]
                population[k] -= column_remaining[column, k]
                column_remaining[column, k] -= cell_counts[k]


@kernel
def _draw_hypergeometric(
    population: Array, successes: Array, sample_sizes: Array, out: Array, rng: np.random.Generator
) -> None:
    """Set ``out`` to the number of ``successes`` in ``sample_sizes`` draws from ``population``.

    This is inversion sampling: probabilities are subtracted from a uniform number, from the mode
    outward, until the remainder is negative.
    """
    n = len(population)
    # These are separate arrays because rows of one array would not vectorise.
    table_index, mode, value = np.empty(n), np.empty(n), np.empty(n)
    remainder, upper_pmf, lower_pmf = np.empty(n), np.empty(n), np.empty(n)
    n_successes, n_drawn, surplus = np.empty(n), np.empty(n), np.empty(n)
    n_pending = 0
    for k in range(n):
        raw_mode = np.floor((sample_sizes[k] + 1) * (successes[k] + 1) / (population[k] + 2))
        min_count = sample_sizes[k] + successes[k] - population[k]
        mode[k] = out[k] = min(max(raw_mode, min_count), sample_sizes[k], successes[k])
        n_pending += (0 < successes[k] < population[k]) & (0 < sample_sizes[k] < population[k])
    if n_pending == 0:
        return
    for k in range(n):
        log_combinations = _compute_log_binomial(successes[k], mode[k])
        log_combinations += _compute_log_binomial(
            population[k] - successes[k], sample_sizes[k] - mode[k]
        )
        upper_pmf[k] = lower_pmf[k] = math.exp(
            log_combinations - _compute_log_binomial(population[k], sample_sizes[k])
        )
        table_index[k] = k
        value[k] = mode[k]
        remainder[k] = rng.random() - upper_pmf[k]
        n_successes[k] = successes[k]
        n_drawn[k] = sample_sizes[k]
        surplus[k] = population[k] - successes[k] - sample_sizes[k]

    step = 0.0
    while n:
        n_pending = 0
        step += 1
        for k in range(n):
            high = mode[k] + step
            low = mode[k] - step
            m = n_successes[k]
            d = n_drawn[k]
            next_upper = (
                upper_pmf[k] * (m - high + 1) * (d - high + 1) / (high * (surplus[k] + high))
            )
            next_lower = lower_pmf[k] * (low + 1) * (surplus[k] + low + 1) / ((m - low) * (d - low))
            before = remainder[k]
            between = remainder[k] - next_upper
            after = remainder[k] - next_upper - next_lower
            candidate = high if (before >= 0) & (between < 0) else value[k]
            value[k] = low if (between >= 0) & (after < 0) else candidate
            # Rounding can leave a remainder that no value covers. Such a draw keeps the mode.
            after = after if next_upper + next_lower > 1e-18 else -1.0
            upper_pmf[k], lower_pmf[k], remainder[k] = next_upper, next_lower, after
            n_pending += after >= 0
        if n_pending and (step % 8 or n_pending > n // 3):
            continue
        for k in range(n):
            out[np.uint32(table_index[k])] = value[k]
        # Most draws have finished, so compact the arrays to the pending ones.
        j = np.uint64(0)
        for k in range(n if n_pending else 0):
            table_index[j], mode[j] = table_index[k], mode[k]
            value[j], remainder[j] = value[k], remainder[k]
            upper_pmf[j], lower_pmf[j], surplus[j] = upper_pmf[k], lower_pmf[k], surplus[k]
            n_successes[j], n_drawn[j] = n_successes[k], n_drawn[k]
            j += np.uint64(remainder[j] >= 0)
        n = n_pending


@inline_kernel
def _compute_log_binomial(n: float, k: float) -> float:
    return _compute_log_factorial(n) - _compute_log_factorial(k) - _compute_log_factorial(n - k)


@inline_kernel
def _compute_log_factorial(n: float) -> float:
    if n < len(_LOG_FACTORIAL):
        return _LOG_FACTORIAL[np.uint32(n)]
    return (n + 0.5) * math.log(n) - n + 0.5 * math.log(2 * math.pi) + 1 / (12 * n)  # Stirling
