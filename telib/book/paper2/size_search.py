"""Ramos and Macau's search for the minimum sample size N_min, under each reading of their text."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ... import lag_profile, surrogate_test, transfer_entropy
from ..._core.jit import Array
from ..utilities import parameters
from ..utilities.runs import Runs
from .experiments import DELAY, Experiment, SymbolPair, compute_patterns

THRESHOLD_PERCENTILE = 99.95
PAPER_N_RUNS = 100
PAPER_N_SURROGATES = 2000
# The grid is not from the paper: 16 sizes per decade, from 10 to 177,828.
SIZE_GRID_RATIO = 10 ** (1 / 16)
SIZE_GRID = np.unique(np.rint(10 * SIZE_GRID_RATIO ** np.arange(69)).astype(int))
PARAMETER_RULES = {
    "seed": parameters.SEED,
    "n_runs": parameters.require_integer(1, 10_000),
    "n_surrogates": parameters.require_integer(10, 100_000),
    "n_repeats": parameters.require_integer(1, 1000),
    "scheduler": parameters.parse_address,
}
# A TE that exceeds its threshold by less than this many nats counts as a tie.
_TIE_TOLERANCE = 1e-12
# The offset in samples between noise segments. White-noise patterns decorrelate within it.
_SEGMENT_STRIDE = 4


@dataclass(frozen=True)
class SizeSearch:
    """The paper's surrogate test and search for N_min, under one reading of the text.

    ``target_lag``, ``shuffled`` ("symbols" or "values") and ``percentile`` define the reading.
    ``percentile`` is the ``method`` of ``np.percentile``: with 2,000 surrogates, "higher" selects
    the maximum. A batch has ``n_repeats`` searches, and a comparison that needs more precision
    uses ``n_batches`` batches.
    """

    runs: Runs
    n_surrogates: int = PAPER_N_SURROGATES
    n_repeats: int = 8
    target_lag: int = DELAY
    shuffled: str = "symbols"
    percentile: str = "linear"
    n_batches: int = 4

    @property
    def is_full_size(self) -> bool:
        """Whether ``runs.n_runs`` and ``n_surrogates`` are at least the paper's."""
        return self.runs.n_runs >= PAPER_N_RUNS and self.n_surrogates >= PAPER_N_SURROGATES

    @property
    def threshold_rank(self) -> float:
        """The threshold's zero-based, possibly fractional index in the sorted null distribution."""
        rank = THRESHOLD_PERCENTILE / 100 * (self.n_surrogates - 1)
        return math.ceil(rank) if self.percentile == "higher" else rank

    def build_other_readings(self) -> dict[str, Self]:
        """Return searches that each change one choice, with ``n_batches=2`` to save time."""
        target_lag = 1 if self.target_lag == DELAY else DELAY
        shuffled = "values" if self.shuffled == "symbols" else "symbols"
        percentile = "higher" if self.percentile == "linear" else "linear"
        base = replace(self, n_batches=2)
        return {
            f"target lag {target_lag}": replace(base, target_lag=target_lag),
            f"{shuffled} shuffled": replace(base, shuffled=shuffled),
            f"{percentile} percentile": replace(base, percentile=percentile),
        }

    def compute_te(self, pair: SymbolPair) -> float:
        """Return the transfer entropy of ``pair`` in nats, at a source lag of ``DELAY``."""
        return transfer_entropy(*pair, lag=DELAY, target_lag=self.target_lag)

    def sample_null(
        self, pair: SymbolPair, order: int, n_surrogates: int, rng: np.random.Generator
    ) -> Array:
        """Return the TEs of ``n_surrogates`` surrogates of ``pair``, with the source shuffled."""
        if self.shuffled == "symbols":
            return surrogate_test(
                *pair,
                lag=DELAY,
                target_lag=self.target_lag,
                null="shuffle",
                n_surrogates=n_surrogates,
                rng=rng,
            ).null_distribution
        # Shuffled values without ties have the ordinal patterns of white noise, whatever their
        # distribution. So each surrogate is a segment of one noise series, selected by its lag.
        lags = range(DELAY, DELAY + _SEGMENT_STRIDE * n_surrogates, _SEGMENT_STRIDE)
        target = np.concatenate([np.full(lags[-1] - DELAY, np.nan), pair[1]])
        # Mask the start of the target, so that each lag counts the same windows as ``pair`` has.
        target[: lags[-1] - self.target_lag] = np.nan
        noise = compute_patterns(rng.random(len(target) + order - 1), order)
        return lag_profile(noise, target, lags, target_lag=self.target_lag)

    def compute_threshold(self, pair: SymbolPair, order: int, rng: np.random.Generator) -> float:
        """Return the ``THRESHOLD_PERCENTILE`` of the TEs of ``n_surrogates`` surrogates."""
        return self._compute_percentile(self.sample_null(pair, order, self.n_surrogates, rng))

    def is_significant(self, pair: SymbolPair, order: int, rng: np.random.Generator) -> bool:
        """Return whether the TE of ``pair`` exceeds its threshold.

        The first ``isqrt(n_surrogates)`` surrogates decide most negative results early.
        """
        te = self.compute_te(pair) - _TIE_TOLERANCE
        n_initial = math.isqrt(self.n_surrogates)
        initial_null = self.sample_null(pair, order, n_initial, rng)
        if np.count_nonzero(initial_null >= te) >= self.n_surrogates - int(self.threshold_rank):
            return False
        remaining_null = self.sample_null(pair, order, self.n_surrogates - n_initial, rng)
        return te > self._compute_percentile(np.concatenate([initial_null, remaining_null]))

    def is_separated(self, experiment: Experiment, n: int, rng: np.random.Generator) -> bool:
        """Return whether the minimum TE over runs of size ``n`` exceeds the maximum threshold.

        Thresholds are expensive, so the others are computed only if every TE exceeds the first.
        """
        data_rng, shuffle_rng = rng.spawn(2)
        order = experiment.order
        pairs = []
        min_te = np.inf
        first_threshold = np.nan
        for run_index in range(self.runs.n_runs):
            pair = experiment.simulate_symbols(n, data_rng)
            pairs.append(pair)
            if run_index == 0:
                first_threshold = self.compute_threshold(pair, order, shuffle_rng)
            min_te = min(min_te, self.compute_te(pair) - _TIE_TOLERANCE)
            if min_te <= first_threshold:
                return False
        return all(min_te > self.compute_threshold(pair, order, shuffle_rng) for pair in pairs[1:])

    def find_minimum_size(self, experiment: Experiment, rng: np.random.Generator) -> float:
        """Return N_min from one search, or NaN if no size in ``SIZE_GRID`` is separated."""
        for n in SIZE_GRID.tolist():
            if self.is_separated(experiment, n, rng):
                return n
        return np.nan

    def find_log_sizes(self, experiments: Iterable[Experiment], all_batches: bool = False) -> Array:
        """Return ln N_min as [search, experiment], from the first batch unless ``all_batches``."""
        batch_indices = range(self.n_batches if all_batches else 1)
        sizes = [
            np.ravel([_run_search_batch(self, experiment, index) for index in batch_indices])
            for experiment in experiments
        ]
        return np.log(np.transpose(sizes))

    def simulate_tests(self, experiment: Experiment, sizes: Sequence[int]) -> tuple[Array, Array]:
        """Return the TEs and their thresholds, each as [run, size]."""

        def simulate_run(rng: np.random.Generator) -> list[tuple[float, float]]:
            rows = []
            for n in sizes:
                pair = experiment.simulate_symbols(n, rng)
                threshold = self.compute_threshold(pair, experiment.order, rng)
                rows.append((self.compute_te(pair), threshold))
            return rows

        results = self.runs(simulate_run, stream=f"boxes {experiment.stream_name}")
        return results[..., 0], results[..., 1]

    def simulate_detections(self, experiment: Experiment, sizes: Sequence[int]) -> Array:
        """Return ``is_significant`` for ``runs.n_runs`` runs at each of ``sizes``, flattened."""

        def simulate_run(rng: np.random.Generator) -> list[bool]:
            return [
                self.is_significant(experiment.simulate_symbols(n, rng), experiment.order, rng)
                for n in sizes
            ]

        return np.ravel(self.runs(simulate_run, stream=f"detections {experiment.stream_name}"))

    def _compute_percentile(self, null_distribution: Array) -> float:
        # Equal to np.percentile, which would add a third to the run time of compute_threshold.
        sorted_null = np.sort(null_distribution)
        rank = self.threshold_rank
        low, high = sorted_null[math.floor(rank)], sorted_null[math.ceil(rank)]
        return float(low + rank % 1 * (high - low))


@cache
def _run_search_batch(search: SizeSearch, experiment: Experiment, batch_index: int) -> Array:
    """Return N_min from each of ``search.n_repeats`` independent searches."""
    repeats = replace(search.runs, n_runs=search.n_repeats)
    stream_name = f"search {batch_index} {experiment.stream_name}"
    return repeats(search.find_minimum_size, experiment, stream=stream_name)
