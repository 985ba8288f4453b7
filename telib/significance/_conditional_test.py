"""The default test: does the source add to a model of the target that was fitted without it?"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from .._core.alignment import require_windows
from .._core.jit import Array
from .._core.parallel import stop_if_cancelled
from ._diagnostics import Comparison, Diagnostics, diagnose_table, list_trailing_lags
from ._effect_size import choose_reported, compute_profile, compute_variance_slope, scale_null
from ._nuisance_model import NuisanceFit
from ._null_distribution import (
    compute_evidence,
    compute_normal_deviate,
    invert_evidence,
)
from ._permutation import StratifiedPermuter
from ._score_statistics import (
    ScoreTest,
    build_contrasts,
    build_features,
    build_joint_contrasts,
)
from ._source import LaggedSource
from ._statistic import Statistic, concatenate_statistics
from ._table_statistic import TableTest
from ._variable_types import MAX_CATEGORIES, has_small_steps
from ._variables import Variable

# Each statistic's relative share of the significance level. Equal shares would take the power of
# the linear statistics far below that of Granger's test.
WEIGHTS = {
    "table": 2.0,
    "linear": 1.0,
    "joint": 1.5,
    "even": 0.3,
    "odd": 0.05,
    "levels": 0.2,
    "variance": 0.15,
    "even variance": 0.05,
    "levels variance": 0.05,
}
# For many codes without an order the scores are only a fallback, and for ratings the table is.
_CODES_TABLE_WEIGHT, _ORDINAL_TABLE_WEIGHT = 10.0, 0.3
_MAX_JOINT_COLUMNS = 32  # a longer scan is tested in blocks, which bounds the memory
_CLEAR_DEVIATE = 3.1  # p < 0.001, for what a result remarks on; at 5% it would often be wrong


@dataclass
class ConditionalTest:
    source: LaggedSource
    target: Variable
    fit: NuisanceFit
    permuter: StratifiedPermuter
    source_history: int
    n_bins: int

    def run(self, lags: Array, extend_tail: bool) -> Comparison:
        counts = np.array([self._count_windows(lag) for lag in lags.tolist()])
        require_windows(counts.max(), self.source.variable.name, self.target.name)
        is_testable = counts >= min(2 * len(self.fit.regressors), counts.max())
        lags, counts = lags[is_testable], counts[is_testable]

        statistics, weights = self._compute_statistics(lags), self._weights
        evidence = {name: compute_evidence(s, weights[name]) for name, s in statistics.items()}
        combined = np.max(list(evidence.values()), axis=0)
        significant = {
            name for name, values in evidence.items() if np.mean(combined >= values[0]) <= 0.05
        }
        name = choose_reported(statistics, significant, counts)
        statistic = statistics[name]

        profile, best = compute_profile(statistic, counts)
        n_observations = int(counts[best])
        equivalent = invert_evidence(combined, statistic, weights[name], best) / n_observations
        null = scale_null(profile[best], equivalent, n_observations, extend_tail)
        null_mean = statistic.unit * statistic.dof[best] / n_observations
        max_effective = 0.0
        if name == "table":
            # A strong link fills fewer cells than chance does, and may have none of its bias.
            plug_in = self._table_test.compute_plug_in_excess(*self._encode(lags[[best]]))
            max_effective = plug_in / n_observations + null_mean

        is_linear = bool(significant & {"linear", "joint"})
        diagnostics = self._diagnose(statistics, lags, counts)._replace(
            sign=self._find_sign(statistics["linear"], lags) if is_linear else 0
        )
        if name != "table":
            slope = compute_variance_slope(
                profile[best], statistic.chi_square[0, best], counts[best]
            )
            diagnostics = diagnostics._replace(variance_slope=slope)
        return Comparison(
            lags,
            profile,
            null,
            null_mean,
            n_observations,
            diagnose=partial(Diagnostics, *diagnostics),
            dependence=self._classify_dependence(name, statistics, significant),
            max_effective=max_effective,
            inflation=statistic.inflation,
        )

    @cached_property
    def _score_tests(self) -> list[ScoreTest]:
        """The test of the target's values, if it has any, and that of its scale, if continuous."""
        n_absorbed = 0
        if self.source.variable.ensemble_mean is not None and self.target.ensemble_mean is not None:
            n_absorbed = len(np.unique(self.fit.times % self.target.layout.period))
        return [ScoreTest(row, self.fit, self.permuter, n_absorbed) for row in self.fit.residuals]

    @cached_property
    def _table_test(self) -> TableTest:
        codes = self.target.flat_codes[self.fit.times], self.target.n_levels
        return TableTest(self.fit.condition, codes, self.permuter)

    @property
    def _weights(self) -> dict[str, float]:
        target = self.target
        if target.is_continuous:
            return WEIGHTS
        if target.n_levels > MAX_CATEGORIES:
            return WEIGHTS | {"table": _CODES_TABLE_WEIGHT}
        if target.is_ordered and has_small_steps(target.flat_codes[target.flat_observed]):
            return WEIGHTS | {"table": _ORDINAL_TABLE_WEIGHT}
        return WEIGHTS

    def _count_windows(self, lag: int) -> int:
        mask = self.source.read_mask(lag + np.arange(self.source_history))
        return int(np.count_nonzero(mask.all(axis=0)))

    def _compute_statistics(self, lags: Array) -> dict[str, Statistic]:
        statistics = {}
        if not self.target.is_continuous:
            statistics["table"] = self._table_test.test(self._encode, lags)
        parts = defaultdict(list)
        n_blocks = math.ceil(len(lags) / max(1, _MAX_JOINT_COLUMNS // self.source_history))
        for block in np.array_split(lags, n_blocks):
            stop_if_cancelled()
            for name, statistic in self._compute_scores(block).items():
                parts[name].append(statistic)
        statistics |= {name: concatenate_statistics(part) for name, part in parts.items()}
        if self.target.is_continuous and self._has_levels:
            for name, test in zip(("levels", "levels variance"), self._score_tests):
                statistics[name] = test.test_levels(self._encode_levels, lags)
        return statistics

    def _compute_scores(self, lags: Array) -> dict[str, Statistic]:
        source, values = self.source, self.source.values
        if values is None or not self._score_tests:
            return {}
        is_continuous = self.target.is_continuous
        is_nonlinear = is_continuous and source.variable.n_levels > 2
        features = build_features(values) if is_nonlinear else values[None]
        window = lags, self.source_history, self.permuter
        contrasts = dict(zip(("linear", "even", "odd"), build_contrasts(source, features, *window)))
        if len(lags) > 1:
            contrasts["joint"] = build_joint_contrasts(source, values, *window)
        scores = self._score_tests[0].test_contrasts(contrasts, is_continuous)
        if is_continuous:
            scale_contrasts = {"variance": contrasts["linear"]}
            if is_nonlinear:
                scale_contrasts["even variance"] = contrasts["even"]
            scores |= self._score_tests[1].test_contrasts(scale_contrasts, is_gaussian=True)
        return scores

    @property
    def _has_levels(self) -> bool:
        return self.source.variable.codes is not None and self.source.variable.n_levels > 2

    def _encode(self, lags: Array) -> tuple[Array, int]:
        """Return codes[lag, observation] of the source for a table, and their number of states."""
        n_bins = self.n_bins if self.source.variable.is_continuous else None
        return self.source.encode(lags, self.source_history, n_bins)

    def _encode_levels(self, lags: Array) -> tuple[Array, int]:
        return self.source.encode(lags, self.source_history)

    def _find_sign(self, linear: Statistic, lags: Array) -> int:
        scores = self._score_lags(
            lags[linear.log_likelihood.argmax()] + np.arange(self.source_history)
        )
        return int(np.sign(scores[abs(scores).argmax()]))

    def _score_lags(self, lags: Array) -> Array:
        return self._score_tests[0].compute_scores(self.source.compute_lag_residuals(lags))

    def _diagnose(
        self, statistics: dict[str, Statistic], lags: Array, counts: Array
    ) -> Diagnostics:
        if self.target.is_continuous:
            nearby = np.array([0, 1])
            if self.source.values is None or (
                not self.source.variable.is_ordered and self._has_levels
            ):
                levels = self._score_tests[0].test_levels(self._encode_levels, nearby)
                deviates = compute_normal_deviate(levels.chi_square[0], levels.dof.clip(1))
            else:
                deviates = abs(self._score_lags(nearby))
            return Diagnostics(same_step=bool(deviates[0] > max(_CLEAR_DEVIATE, deviates[1])))

        table = statistics["table"]
        profile, best = compute_profile(table, counts)
        resamples = table.unit * (table.chi_square[1:] + table.dof[best] - table.dof).max(axis=1)
        nearby = np.array([1, *list_trailing_lags(lags, self.target.layout.padding)])
        nats = self._table_test.measure(self._encode, nearby) / counts[best]
        codes, n_states = self._encode(lags[[best]])
        target = self.target.flat_codes[self.fit.times], self.target.n_levels
        return diagnose_table(
            (self.fit.condition, target, (codes[0], n_states)),
            lags,
            profile,
            resamples / counts[best],
            partial(dict, zip(nearby.tolist(), nats)),
        )

    def _classify_dependence(
        self, name: str, statistics: dict[str, Statistic], significant: set[str]
    ) -> str | None:
        """Return what kind of dependence the evidence shows, if any."""
        if not significant:
            return None
        if "variance" in name:
            return "variance"
        if name in ("even", "odd") or (name == "levels" and self.source.variable.is_ordered):
            return "nonlinear"
        if "joint" in significant:
            single, joint = statistics["linear"], statistics["joint"]
            added = 2 * (joint.log_likelihood.max() - single.log_likelihood.max())
            dof = max(joint.dof.max() - single.dof.max(), 1)
            if significant == {"joint"} or compute_normal_deviate(added, dof) > _CLEAR_DEVIATE:
                return "distributed"
        return "linear" if name == "linear" else "categorical"
