"""Permutations of the target within strata, from which every statistic gets its null distribution.

The observations are cut into a few blocks, and each block is permuted a few times. A resample takes
one permutation of each block at random. Every statistic is a function of sums over observations,
so a resample costs a few additions however long the series is. The data are one such resample,
which keeps the test exact.
"""

import copy
import math
from typing import NamedTuple, Self

import numpy as np

from .._core.jit import Array, kernel, reassociating_kernel

_MIN_STRATUM_TO_SPLIT = 24  # smaller strata leave too few permutations, which costs power
# These trade time against memory, and do not affect the level. The pool is blocks × permutations.
_POOL_SIZE, _MAX_BLOCKS, _MIN_BLOCK_SIZE = 1024, 32, 64


class Strata(NamedTuple):
    order: Array  # the observations, sorted by stratum
    edges: Array  # the index in ``order`` at which each stratum starts, and the last one's end


def stratify(condition: Array, fitted: Array) -> Strata:
    """Group the observations that have equal ``condition`` and similar ``fitted[k]`` values."""
    order = np.argsort(condition, kind="stable")
    edges = np.flatnonzero(np.diff(condition[order], prepend=-1, append=-1))
    return Strata(order, _split_strata(fitted, order, edges))


class StratifiedPermuter:
    """Arrays that it takes are sorted by ``order``. Resample 0 is the data."""

    def __init__(
        self, strata: Strata, n_resamples: int, n_cells: int, rng: np.random.Generator
    ) -> None:
        """``n_cells`` is the size of a table that each resample adds up for each block."""
        n_observations = len(strata.order)
        self.order, self.edges = strata.order.copy(), strata.edges
        _shuffle_within(self.order, self.edges, rng)  # so that blocks cut a stratum at random
        # More blocks need fewer permutations of the data, but more additions for each resample.
        balanced = math.isqrt(8 * n_observations // n_cells)
        n_blocks = max(2, min(n_observations // _MIN_BLOCK_SIZE, balanced, _MAX_BLOCKS))
        self.block_edges = np.arange(n_blocks + 1) * n_observations // n_blocks
        self.permutations = np.empty((_POOL_SIZE // n_blocks, n_observations), np.int32)
        _fill_permutations(self.permutations, np.union1d(self.edges, self.block_edges), rng)
        shape = n_resamples + 1, n_blocks
        self.choices = rng.integers(len(self.permutations), size=shape, dtype=np.int16)
        self.choices[0] = 0

    def restrict(self, n_resamples: int) -> Self:
        """Return a permuter with a few resamples, each of which permutes all blocks alike."""
        restricted = copy.copy(self)
        restricted.permutations = self.permutations[: n_resamples + 1]
        restricted.block_edges = self.block_edges[[0, -1]]
        restricted.choices = np.arange(n_resamples + 1, dtype=np.int16)[:, None]
        return restricted

    def center(self, values: Array) -> Array:
        """Sort values[..., observation] by ``order``, and subtract each stratum's mean."""
        values, sizes = values.take(self.order, axis=-1), np.diff(self.edges)
        means = np.add.reduceat(values, self.edges[:-1], axis=-1) / sizes
        values -= np.repeat(means, sizes, axis=-1)
        return values

    def get_permutation(self, resample: int) -> Array:
        blocks = zip(self.choices[resample], self.block_edges, self.block_edges[1:])
        return np.concatenate([self.permutations[k, start:stop] for k, start, stop in blocks])

    def sum_products(self, permuted: Array, fixed: Array) -> Array:
        """Return sums[resample, k] of ``permuted[observation] * fixed[k, observation]``."""
        pool = np.empty((len(self.block_edges) - 1, len(self.permutations), len(fixed)))
        for sums, start, stop in zip(pool, self.block_edges, self.block_edges[1:]):
            rows = permuted.take(self.permutations[:, start:stop])
            np.matmul(rows, fixed[:, start:stop].T, out=sums)
        return _sum_choices(pool, self.choices)

    def sum_by_level(self, permuted: Array, levels: Array, n_levels: int) -> Array:
        """Return sums[resample, level] of ``permuted``, grouped by the fixed ``levels``."""
        pool = np.zeros((len(self.block_edges) - 1, len(self.permutations), n_levels))
        _accumulate_by_level(permuted, levels, self.permutations, self.block_edges, pool)
        return _sum_choices(pool, self.choices)


@kernel
def _split_strata(fitted: Array, order: Array, edges: Array) -> Array:
    """Halve each stratum along its widest axis, until its scatter is under the noise of one row.

    ``order`` is rearranged, and the new edges are returned.
    """
    is_edge = np.zeros(len(order) + 1, np.bool_)
    is_edge[0] = True
    pending = [(edges[k], edges[k + 1]) for k in range(len(edges) - 1)]
    while pending:
        start, stop = pending.pop()
        is_edge[stop] = True
        if stop - start < _MIN_STRATUM_TO_SPLIT:
            continue
        widest, mean, max_scatter = -1, 0.0, 1.0
        for axis in range(len(fitted)):
            total, squares, origin = 0.0, 0.0, fitted[axis, order[start]]
            for i in range(start, stop):
                value = fitted[axis, order[i]] - origin
                total += value
                squares += value * value
            scatter = squares - total * total / (stop - start)
            if scatter > max_scatter:
                widest, mean, max_scatter = axis, origin + total / (stop - start), scatter
        if widest < 0:
            continue
        split = start
        for i in range(start, stop):
            order[i], order[split] = order[split], order[i]
            split += fitted[widest, order[split]] < mean
        if start < split < stop:
            pending.append((start, split))
            pending.append((split, stop))
    return np.flatnonzero(is_edge)


@kernel
def _shuffle_within(values: Array, edges: Array, rng: np.random.Generator) -> None:
    for k in range(len(edges) - 1):
        stratum = values[edges[k] : edges[k + 1]]
        for i in range(1, len(stratum)):
            j = np.uint64(rng.random() * (i + 1))
            stratum[i], stratum[j] = stratum[j], stratum[i]


@kernel
def _fill_permutations(permutations: Array, edges: Array, rng: np.random.Generator) -> None:
    """The first row is the identity."""
    for k in range(len(permutations)):
        for i in range(permutations.shape[1]):
            permutations[k, i] = i
        if k:
            _shuffle_within(permutations[k], edges, rng)


@kernel
def _accumulate_by_level(
    values: Array, levels: Array, permutations: Array, block_edges: Array, pool: Array
) -> None:
    for block in range(len(pool)):
        for k in range(len(permutations)):
            sums, permutation = pool[block, k], permutations[k]
            for i in range(np.uint64(block_edges[block]), np.uint64(block_edges[block + 1])):
                sums[np.uint64(levels[i])] += values[np.uint64(permutation[i])]


@reassociating_kernel
def _sum_choices(pool: Array, choices: Array) -> Array:
    """Return sums[resample, k] over the blocks of ``pool[block, permutation, k]``."""
    sums = np.zeros((len(choices), pool.shape[2]))
    for resample in range(len(choices)):
        total = sums[resample]
        for block in range(len(pool)):
            addend = pool[block, choices[resample, block]]
            for k in range(len(total)):
                total[k] += addend[k]
    return sums
