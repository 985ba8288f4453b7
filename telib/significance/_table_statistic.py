"""Step 3, for a categorical target: the G statistic of its contingency table with the source."""

import numpy as np

from .._core.encoding import GAP, Coded, join_codes
from .._core.information import ROUNDING_TOLERANCE, bind_information
from .._core.jit import Array, kernel, reassociating_kernel
from .._core.parallel import split_batches, stop_if_cancelled
from ._permutation import StratifiedPermuter
from ._regression import delay
from ._statistic import Encoder, Statistic, match_moments

_MAX_DENSE_CELLS = 2**16  # a larger table is counted by its occupied cells, for each resample anew
# Circular shifts of the source, and permutations of each, that estimate the statistic's inflation.
_N_SHIFTS, _N_FEW_RESAMPLES = 16, 3


class TableTest:
    """Compares tables of (condition, target) by source with their mean over the permutations.

    A table's log-likelihood, G / 2, is its divergence from that mean times its observations.
    """

    def __init__(self, condition: Coded, target: Coded, permuter: StratifiedPermuter) -> None:
        self._permuter = permuter
        self._condition, self._target = (
            (codes[permuter.order], n_states) for codes, n_states in (condition, target)
        )
        pairs = join_codes(self._condition, self._target)[0]
        counts = np.bincount(pairs)
        self._rows = (np.cumsum(counts > 0) - 1).astype(np.int32)[pairs]
        self._n_rows = int(np.count_nonzero(counts))
        possible = np.arange(counts.max() + 1)
        self._n_log_n = possible * np.log(possible.clip(1))

    def test(self, encode: Encoder, lags: Array) -> Statistic:
        log_likelihood = self._resample_lags(encode, lags, self._permuter)
        best = (log_likelihood[0] - log_likelihood[1:].mean(axis=0)).argmax()
        return match_moments(log_likelihood, self._estimate_inflation(*encode(lags[[best]])))

    def measure(self, encode: Encoder, lags: Array) -> Array:
        """Return the data's log-likelihood at each of ``lags``."""
        return self._resample_lags(encode, lags, self._permuter.restrict(0))[0]

    def compute_plug_in_excess(self, sources: Array, n_states: int) -> float:
        """Return the plug-in log-likelihood of ``sources[0]``, less that of a resample."""
        values = self._resample_plug_in(
            sources, n_states, self._permuter.restrict(_N_FEW_RESAMPLES)
        )
        return float(values[0, 0] - values[1:].mean())

    def _estimate_inflation(self, sources: Array, n_states: int) -> float:
        """Autocorrelation that the strata miss also shows at distant shifts of the source."""
        n_observations = sources.shape[1]
        shifts = np.linspace(n_observations / 8, n_observations * 7 / 8, _N_SHIFTS).astype(int)

        def shift_source(part: Array) -> Coded:
            return np.array([delay(sources[0], shift) for shift in part]), n_states

        values = self._resample_lags(
            shift_source, shifts, self._permuter.restrict(_N_FEW_RESAMPLES)
        )
        return max(1, values[0].mean() / max(values[1:].mean(), ROUNDING_TOLERANCE))

    def _resample_lags(self, encode: Encoder, lags: Array, permuter: StratifiedPermuter) -> Array:
        """Return log_likelihood[resample, lag], for a few lags at a time to bound the memory."""
        n_cells = min(self._n_rows * (encode(lags[:1])[1] + 1), _MAX_DENSE_CELLS)
        cost = (
            len(self._rows) + n_cells * len(permuter.permutations) * permuter.choices.shape[1] // 4
        )
        parts = split_batches(len(lags), cost)
        return np.hstack([self._resample(*encode(lags[part]), permuter) for part in parts])

    def _resample(self, sources: Array, n_states: int, permuter: StratifiedPermuter) -> Array:
        shape = len(sources), self._n_rows, n_states + 1  # the first column counts the gaps
        if shape[1] * shape[2] > _MAX_DENSE_CELLS:
            return self._resample_plug_in(sources, n_states, permuter)
        choices, permutations = permuter.choices, permuter.permutations
        sources = sources.take(permuter.order, axis=1)
        count_type = np.int16 if len(self._rows) < 2**15 else np.int32  # a small pool reads faster
        pool = np.zeros((len(permutations), choices.shape[1], *shape), count_type)
        for part in split_batches(len(permutations), cost=sources.size):
            _count_blocks(self._rows, permutations[part], permuter.block_edges, sources, pool[part])

        expected = np.zeros(shape)
        _count_expected(self._rows, permuter.edges, sources, expected)
        expected[..., 0] = 0
        shares = expected / np.maximum(expected.sum(axis=2, keepdims=True), 1e-300)
        log_shares = np.log(np.where(shares > 0, shares, 1))
        parts = split_batches(len(choices), cost=expected.size * (4 + choices.shape[1] // 8))
        divergences = np.vstack(
            [_sum_divergences(pool, choices[part], log_shares, self._n_log_n) for part in parts]
        )
        return np.where(divergences > ROUNDING_TOLERANCE * len(self._rows), divergences, 0)

    def _resample_plug_in(
        self, sources: Array, n_states: int, permuter: StratifiedPermuter
    ) -> Array:
        """Use the plug-in transfer entropy, which ignores the strata, as the divergence."""
        target, n_targets = self._target
        measures = [
            bind_information(self._condition, (codes[permuter.order], n_states), n_targets)
            for codes in sources
        ]
        nats = np.empty((len(permuter.choices), len(sources)))
        for resample in range(len(nats)):
            stop_if_cancelled()
            permuted = target[permuter.get_permutation(resample)]
            nats[resample] = [measure(permuted) for measure in measures]
        return nats * np.count_nonzero(sources != GAP, axis=1)


@kernel
def _count_blocks(
    rows: Array, permutations: Array, block_edges: Array, sources: Array, pool: Array
) -> None:
    """Fill pool[permutation, block, source, row, code + 1].

    The cell that counts a row's gaps ends up with the total of the row's other cells.
    """
    n_rows, n_codes = pool.shape[3:]
    tables = pool.reshape((*pool.shape[:3], n_rows * n_codes))
    starts = np.empty(len(rows), np.int32)
    for k in range(len(pool)):
        for i in range(len(rows)):
            starts[i] = rows[np.uint32(permutations[k, i])] * n_codes + 1
        for block in range(len(block_edges) - 1):
            for source in range(len(sources)):
                table = tables[k, block, source]
                for i in range(np.uint64(block_edges[block]), np.uint64(block_edges[block + 1])):
                    table[np.uint32(starts[i] + sources[source, i])] += 1
                for first in range(0, len(table), n_codes):
                    total = 0
                    for code in range(1, n_codes):
                        total += table[np.uint32(first + code)]
                    table[np.uint32(first)] = total


@kernel
def _count_expected(rows: Array, edges: Array, sources: Array, expected: Array) -> None:
    """Add up the strata's mean tables, each the product of its margins over its size."""
    by_row, by_code = np.zeros(expected.shape[1]), np.zeros(expected.shape[::2], np.int32)
    for k in range(len(edges) - 1):
        stratum = rows[edges[k] : edges[k + 1]]
        by_code[:] = 0
        for source in range(len(sources)):
            for i in range(np.uint64(edges[k]), np.uint64(edges[k + 1])):
                by_code[source, np.uint64(sources[source, i] + 1)] += 1
        for row in stratum:
            by_row[row] += 1 / len(stratum)
        for row in stratum:
            for source in range(len(sources) if by_row[row] else 0):
                for code in range(expected.shape[2]):
                    expected[source, row, code] += by_row[row] * by_code[source, code]
            by_row[row] = 0


@reassociating_kernel
def _sum_divergences(pool: Array, choices: Array, log_shares: Array, n_log_n: Array) -> Array:
    """Return divergences[resample, source] of the summed tables from ``log_shares``."""
    n_sources, n_rows, n_codes = log_shares.shape
    n_cells = n_rows * n_codes
    blocks = pool.reshape((*pool.shape[:2], n_sources * n_cells))
    cell_logs, tables = log_shares.reshape((n_sources, n_cells)), np.empty_like(blocks[0, 0])
    divergences = np.empty((len(choices), n_sources))
    for resample in range(len(choices)):
        tables[:] = 0
        for block in range(choices.shape[1]):
            counts = blocks[choices[resample, block], block]
            for i in range(len(tables)):
                tables[i] += counts[i]
        for source in range(n_sources):
            table, logs = tables[source * n_cells :], cell_logs[source]
            divergence = 0.0
            for i in range(n_cells):
                divergence += n_log_n[np.uint32(table[i])] - table[i] * logs[i]
            for row in range(n_rows):  # each row's total was added, and must be subtracted
                divergence -= 2 * n_log_n[np.uint32(table[np.uint32(row * n_codes)])]
            divergences[resample, source] = divergence
    return divergences
