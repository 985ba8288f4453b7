"""Joint counts of (condition, target, source).

A table that is small relative to the data is dense. A larger one is sparse: only its occupied cells
are stored, so memory scales with the sample count and not with the state space.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic
from numpy import uint32

from .alignment import Windows
from .encoding import GAP, Coded, get_max_states, join_codes
from .jit import JIT_ENABLED, Array, kernel
from .parallel import split_batches

# Cell indices are computed per block, which vectorises, and then counted.
_BLOCK_SIZE = 2048
_MAX_DENSE_CELLS = 2**24
_MAX_PAIR_CELLS = 8192  # cells of the table of row pairs, which must fit in the L1 cache
_MIN_WORD_COST = 2**13  # makes split_batches yield chunks of 2,048 words
# Bit-packed counting is faster for a table with few cells that is counted at many lags.
_MAX_BIT_PACKED_CELLS = 128
_MIN_BIT_PACKED_LAGS = 4


class Cells(NamedTuple):
    """The occupied cells of a table."""

    row_codes: Array  # the cell code of each row, or GAP
    occupied: Array
    counts: Array  # of the occupied cells
    # For (condition, target), (condition, source) and condition: each cell's group, and its counts.
    margins: list[tuple[Array, Array]]


def get_cell_count(windows: Windows) -> int:
    return windows.condition[1] * windows.target[1] * windows.source[1]


def is_dense(windows: Windows) -> bool:
    n_cells = get_cell_count(windows)
    return n_cells <= _MAX_DENSE_CELLS and n_cells <= get_max_states(len(windows.target[0]))


def count_table(windows: Windows, lag: int) -> Array:
    """Return counts[1, condition, target, source]."""
    (condition, n_conditions), (target, n_targets) = windows.condition, windows.target
    source, n_sources = windows.source
    table = np.zeros((1, n_conditions, n_targets, n_sources), np.int64)
    _count_at_offset(condition, target, source, windows.get_source_offset(lag), table)
    return table


def count_tables(windows: Windows, lags: Array) -> Iterator[Array]:
    """Yield counts[lag, condition, target, source], for a batch of lags at a time."""
    condition, target, source = windows.condition, windows.target, windows.source
    offsets = windows.get_source_offset(lags)
    n_cells = get_cell_count(windows)
    # Skip leading gaps once, instead of at every lag.
    if target[0].item(0) == GAP:
        first_row = (target[0] != GAP).argmax()
        condition = condition[0][first_row:], condition[1]
        target = target[0][first_row:], target[1]
        offsets += first_row
    is_bit_packed = n_cells <= _MAX_BIT_PACKED_CELLS and len(lags) >= _MIN_BIT_PACKED_LAGS
    if is_bit_packed:
        row_planes = _pack_bit_planes(*join_codes(condition, target), 0)
        padding = row_planes.shape[1] + 1  # zero words on each side, for out-of-range offsets
        source_planes = _pack_bit_planes(*source, padding)
    cost_per_lag = 64 * n_cells
    if not is_bit_packed:
        cost_per_lag += len(target[0]) // 16
    for batch in split_batches(len(lags), cost=cost_per_lag):
        tables = np.zeros((len(offsets[batch]), condition[1], target[1], source[1]), np.int64)
        if is_bit_packed:
            # Process one chunk of words at all lags, so that it stays in the cache.
            for words in split_batches(row_planes.shape[1], cost=max(tables.size, _MIN_WORD_COST)):
                first_bits = 64 * (padding + words.start) + offsets[batch]
                _count_bits(row_planes, words.start, words.stop, source_planes, first_bits, tables)
        else:
            _count_at_offsets(condition[0], target[0], source[0], offsets[batch], tables)
        yield tables


def get_columns_at_lag(windows: Windows, lag: int) -> tuple[Coded, Coded, Coded]:
    """Return condition, target and source on the rows where the source exists at ``lag``."""
    condition, target, source = windows.condition, windows.target, windows.source
    offset = windows.get_source_offset(lag)
    start = max(0, -offset)
    stop = len(target[0])
    return (
        (condition[0][start:], condition[1]),
        (target[0][start:], target[1]),
        (source[0][start + offset : stop + offset], source[1]),
    )


def count_cells(condition: Coded, target: Coded, source: Coded) -> Cells:
    codes, n_states = join_codes(join_codes(condition, target), source)
    counts = _count_codes(codes, n_states)
    occupied = np.flatnonzero(counts)
    counts = counts[occupied]
    first_rows = _find_first_rows(codes, n_states, len(occupied))[occupied]
    condition, target, source = (
        (column[first_rows], n) for column, n in (condition, target, source)
    )
    groups = join_codes(condition, target), join_codes(condition, source), condition
    margins = [(group, _count_codes(group, n_groups, counts)) for group, n_groups in groups]
    return Cells(codes, occupied, counts, margins)


def sort_rows(condition: Array, fixed: Array) -> tuple[Array, Array]:
    """Sort the rows without a gap by (``condition``, ``fixed``).

    Return the row indices, and for each sorted row the start index of its ``condition`` group and
    of its (``condition``, ``fixed``) group.
    """
    rows = np.lexsort([fixed, condition])
    rows = rows[fixed[rows] != GAP].astype(uint32)
    is_group_start = np.diff([condition[rows], fixed[rows]], prepend=GAP) != 0
    is_group_start[1] |= is_group_start[0]
    indices = np.arange(len(rows), dtype=np.int32)
    return rows, np.maximum.accumulate(indices * is_group_start, axis=1)


@kernel
def count_sorted(rows: Array, starts: Array, codes: Array, n_states: int) -> Array:
    """Count ``codes`` within both groupings of ``sort_rows``.

    Each count is stored at the index of the cell's first row. All other entries are 0.
    """
    counts = np.zeros_like(starts)
    first_indices = np.full((2, n_states), -1, np.int32)
    for i in range(len(rows)):
        code = uint32(codes[rows[i]])
        for k in range(2):
            index = first_indices[k, code] if first_indices[k, code] >= starts[k, i] else i
            first_indices[k, code] = index
            counts[k, uint32(index)] += 1
    return counts


@kernel
def _count_at_offset(
    condition: Array, target: Array, source: Array, offset: int, table: Array
) -> None:
    """Count row ``i`` with ``source[i + offset]``. An extra cell collects the rows with a gap."""
    counts = table.reshape(-1)
    # numba widens each result to 64 bits. Casting back to uint32 doubles the SIMD lanes.
    n_targets = uint32(table.shape[2])
    n_sources = uint32(table.shape[3])
    gap_cell = uint32(len(counts))
    width = uint32(gap_cell + 1)
    # For a small table, counting pairs of rows in a square table halves the increments, which are
    # the slowest step.
    use_pairs = width**2 <= min(len(target) // 8, _MAX_PAIR_CELLS)
    histogram = np.zeros(width**2 if use_pairs else width, uint32)
    cells = np.empty(min(_BLOCK_SIZE, len(target)) + 1, uint32)
    for start in range(max(0, -offset), len(target), _BLOCK_SIZE):
        n = min(_BLOCK_SIZE, len(target) - start)
        conditions = condition[start:]
        targets = target[start:]
        sources = source[start + offset :]
        for i in range(n):
            c, t, s = uint32(conditions[i]), uint32(targets[i]), uint32(sources[i])
            cell = uint32(uint32(uint32(uint32(c * n_targets) + t) * n_sources) + s)
            # As uint32, GAP exceeds every valid code.
            cells[i] = gap_cell if max(c, t, s) > gap_cell else cell
        if use_pairs:
            cells[n] = gap_cell
            n = (n + 1) // 2
            second_half = cells[n:]
            for i in range(n):
                cells[i] = uint32(cells[i] * width) + second_half[i]
        for i in range(n):
            histogram[cells[i]] += 1
    if use_pairs:
        square = histogram.reshape((width, width))
        for k in range(len(counts)):
            counts[k] = square[k].sum() + square[:, k].sum()
    else:
        for k in range(len(counts)):
            counts[k] = histogram[k]


@kernel
def _count_at_offsets(
    condition: Array, target: Array, source: Array, offsets: Array, tables: Array
) -> None:
    for k in range(len(offsets)):
        _count_at_offset(condition, target, source, offsets[k], tables[k : k + 1])


def _define_popcount(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_set_bits: Any = intrinsic(_define_popcount) if JIT_ENABLED else np.bitwise_count


@kernel
def _pack_bit_planes(codes: Array, n_states: int, padding: int) -> Array:
    """Return planes[state, word], with one bit per sample and ``padding`` zero words per side."""
    n_words = (len(codes) + 63) // 64
    planes = np.zeros((n_states, n_words + 2 * padding), np.uint64)
    for word in range(n_words):
        chunk = codes[64 * word : 64 * word + 64]
        for state in range(n_states):
            bits = np.uint64(0)
            for i in range(len(chunk)):
                bits |= np.uint64(chunk[i] == state) << np.uint64(i)
            planes[state, padding + word] = bits
    return planes


@kernel
def _count_bits(
    rows: Array, start: int, stop: int, columns: Array, first_bits: Array, tables: Array
) -> None:
    """Count words ``start`` to ``stop``: a cell count is the popcount of two planes' AND."""
    counts = tables.reshape((len(first_bits), len(rows), len(columns)))
    shifted = np.empty(stop - start, np.uint64)
    for k in range(len(first_bits)):
        word = first_bits[k] >> 6
        bit = np.uint64(first_bits[k] & 63)
        for column in range(len(columns)):
            low = columns[column, word:]
            high = columns[column, word + 1 :]
            for i in range(len(shifted)):
                shifted[i] = (low[i] >> bit) | (high[i] << np.uint64(1) << (np.uint64(63) - bit))
            for row in range(len(rows)):
                cell_count = np.uint64(0)
                for i in range(len(shifted)):
                    cell_count += _count_set_bits(rows[row, np.uint64(start + i)] & shifted[i])
                counts[k, row, column] += np.int64(cell_count)


def _count_codes(codes: Array, n_states: int, weights: Array | None = None) -> Array:
    counts = np.zeros(n_states + 1, np.int32)  # index 0 counts GAP
    _accumulate_counts(codes, weights, counts)
    return counts[1:]


@kernel
def _accumulate_counts(codes: Array, weights: Array | None, counts: Array) -> None:
    for i in range(len(codes)):
        counts[np.uint64(codes[i] + 1)] += 1 if weights is None else weights[i]


@kernel
def _find_first_rows(codes: Array, n_states: int, n_remaining: int) -> Array:
    rows = np.full(n_states, -1, np.int32)
    for i in range(len(codes)):
        if codes[i] >= 0 and rows[uint32(codes[i])] < 0:
            rows[uint32(codes[i])] = i
            n_remaining -= 1
            if n_remaining == 0:
                break
    return rows
