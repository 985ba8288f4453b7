"""A scan's settings, checked once for any number of pairs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._core.alignment import EmbeddingParameters, align_windows, encode_aligned_series
from .._core.blas import limit_blas_threads
from .._core.checks import (
    check_memory_limit,
    get_nats_per_unit,
    validate_integer,
    validate_integers,
)
from .._core.encoding import GAP
from .._core.jit import Array
from .._core.series import count_samples, move_time_axis_last
from ..symbols import MAX_BINS
from ._collinearity import check_collinearity
from ._conditional_test import ConditionalTest
from ._conditioning_terms import OWN_PAST, ConditioningTerm, GivenSeries
from ._diagnostics import Comparison
from ._independence_tests import INDEPENDENCE_TESTS
from ._nuisance_model import (
    ConditioningSet,
    NuisanceFit,
    fit_nuisance_model,
    list_deterministic_terms,
)
from ._permutation import StratifiedPermuter
from ._regression import SelectedTerm
from ._result import Significance, build_result
from ._source import LaggedSource, select_source_terms
from ._variable_types import DEFAULT_BINS, MAX_CATEGORIES, infer_type
from ._variables import Layout, Variable

DEFAULT_SURROGATES = 999
MAX_SURROGATES = 10**6
_REFINEMENT = 10  # a network retests 0.0001 < p ≤ 0.01 with this many times the surrogates
_MIN_WINDOWS = 30
MAX_VALUES = 6 * 10**7  # samples times series, which take up to 18 GB
_MODEL_COST = 4  # in series

GivenVariables = Sequence[tuple[Variable, int | None]]


@dataclass(frozen=True)
class Scan:
    """The fields are the options of :func:`telib.scan_lags`."""

    lags: Array
    n_bins: int | None
    n_surrogates: int
    extend_tail: bool
    embedding: EmbeddingParameters
    axis: int | None
    base: float

    @classmethod
    def from_options(
        cls,
        lags: Iterable[int],
        n_bins: int | None = None,
        n_surrogates: int | None = None,
        target_history: int = 1,
        source_history: int = 1,
        target_lag: int = 1,
        axis: int | None = None,
        base: float = math.e,
    ) -> Self:
        scanned = np.array(list(dict.fromkeys(validate_integers("lags", lags, 1))))
        n_draws = DEFAULT_SURROGATES if n_surrogates is None else n_surrogates
        n_draws = validate_integer("n_surrogates", n_draws, 1, MAX_SURROGATES)
        check_memory_limit("the surrogates of this scan", 64 * n_draws * len(scanned))
        get_nats_per_unit(base)
        return cls(
            scanned,
            None if n_bins is None else validate_integer("n_bins", n_bins, 2, MAX_BINS),
            n_draws,
            n_surrogates is None,
            EmbeddingParameters(target_history, source_history, target_lag),
            axis,
            base,
        )

    def run_independence_test(
        self,
        null: str,
        named: Mapping[str, ArrayLike],
        names: Sequence[str],
        given_lags: Sequence[Any],
        rng: np.random.Generator,
    ) -> Significance:
        """``named`` has the source, the target and the given series."""
        typed = [infer_type(role, series, self.n_bins) for role, series in named.items()]
        source, target, *others = (series.symbolize(self.n_bins) for series in typed)
        pair, given = {"source": source, "target": target}, zip(others, given_lags)
        windows = align_windows(pair, int(self.lags.max()), self.embedding, given, self.axis)
        found = INDEPENDENCE_TESTS[null](windows, self.lags, self.n_surrogates, rng)
        # Codes are numbered in the order of the values only if they are few.
        is_ordered = self.embedding.source_history == 1 and all(
            series.values is not None and n_states <= MAX_CATEGORIES
            for series, (_, n_states) in zip(typed, (windows.source, windows.target))
        )
        types = [(name, series.is_continuous) for name, series in zip(names, typed)]
        accounted_for = [
            GivenSeries(name, lag, is_range=False) for name, lag in zip(names[2:], given_lags)
        ]
        return self._build_result(found, null, types, accounted_for, is_ordered)

    def build_variables(
        self,
        named: Mapping[str, ArrayLike],
        names: Sequence[str],
        given_lags: Sequence[Any],
        is_index_time: bool = True,
    ) -> list[Variable]:
        """Type the series, and check that they cover the same times and are long enough.

        ``is_index_time`` is False if a column holds the times, so that the index only pairs rows.
        """
        max_samples = MAX_VALUES // (len(named) + _MODEL_COST)
        if max(map(count_samples, named.values())) > max_samples:
            raise ValueError(
                f"the default test takes up to {max_samples:,} samples of {len(named)} series: "
                'test a part of them, or use null="shift"'
            )
        typed = {role: infer_type(role, series, self.n_bins) for role, series in named.items()}
        symbols = {role: series.mark_categories() for role, series in typed.items()}
        columns, shape = encode_aligned_series(symbols, self.axis, lagged=is_index_time)
        n_trials, n_times = math.prod(shape[:-1]), shape[-1]
        _, lookback = self.embedding.compute_lookback(
            int(self.lags.max()), [lag or 0 for lag in given_lags]
        )
        if n_times < (min_times := lookback + math.ceil(_MIN_WINDOWS / n_trials)):
            raise ValueError(
                f"the series is too short to test: it needs at least {min_times} samples"
                f"{' in each trial' * (n_trials > 1)}, and has {n_times}"
            )
        conditioning = self._build_conditioning([], [])
        longest_lag = max(lookback, conditioning.own_lags[-1])
        if None in given_lags:
            longest_lag = max(longest_lag, conditioning.given_lags[-1])
        layout = Layout(n_trials, n_times, padding=int(min(longest_lag, n_times)))

        variables = []
        for name, (role, series), (codes, n_states) in zip(names, typed.items(), columns):
            if (codes == GAP).all():
                raise ValueError(
                    f"series {name!r} has no complete window: all {codes.size:,} values are missing"
                )
            if series.values is not None:
                values = np.atleast_2d(move_time_axis_last(role, series.values, self.axis))
                series = replace(series, values=values)
            coded = np.atleast_2d(codes), n_states
            variables.append(Variable.from_series(name, layout, series, coded))
        return variables

    @limit_blas_threads()
    def run_conditional_test(
        self,
        variables: Sequence[Variable],
        given_lags: Sequence[int | None],
        rng: np.random.Generator,
    ) -> Significance:
        """``variables`` has the source, the target and the given series."""
        source, target, *others = variables
        given = list(zip(others, given_lags))
        conditioning = self._build_conditioning(given, [source, *others])
        fit = fit_nuisance_model(target, conditioning)
        terms = select_source_terms(source, [other for other, lag in given if lag is None])
        return self._test_source(source, terms, target, conditioning, fit, rng)

    @limit_blas_threads()
    def model_sources(
        self, variables: Sequence[Variable], given: GivenVariables
    ) -> list[list[SelectedTerm]]:
        """Select the terms that predict each of ``variables``, given all the others."""
        bare_given = [other for other, lag in given if lag is None]
        check_collinearity(variables, bare_given)
        regressors = [*variables, *bare_given]
        return [
            select_source_terms(source, [other for other in regressors if other is not source])
            for source in variables
        ]

    @limit_blas_threads()
    def test_each_source(
        self,
        variables: Sequence[Variable],
        given: GivenVariables,
        source_terms: Sequence[Sequence[SelectedTerm]],
        target: Variable,
        rng: np.random.Generator,
    ) -> list[Significance]:
        """Test each of the other ``variables`` against ``target``, given the rest and ``given``."""
        others = [*((other, None) for other in variables if other is not target), *given]
        everything = self._build_conditioning(others, [other for other, _ in others])
        shared_fit, results = fit_nuisance_model(target, everything), []
        for source, terms in zip(variables, source_terms):
            if source is target:
                continue
            remaining = [(other, lag) for other, lag in others if other is not source]
            conditioning = replace(everything, given=remaining)
            # A model that did not select the source would be the same without it.
            fit = (
                fit_nuisance_model(target, conditioning) if shared_fit.uses(source) else shared_fit
            )
            terms = [term for term in terms if term.terms.origin is not target]
            arguments = source, terms, target, conditioning, fit, rng
            result = self._test_source(*arguments)
            # A false discovery rate is decided among p-values that a few surrogates barely resolve.
            n_refined = _REFINEMENT * (self.n_surrogates + 1)
            if self.extend_tail and 1 < result.pvalue * n_refined <= _REFINEMENT**2:
                result = replace(self, n_surrogates=n_refined - 1)._test_source(*arguments)
            results.append(result)
        return results

    def _build_conditioning(
        self, given: GivenVariables, others: Sequence[Variable]
    ) -> ConditioningSet:
        return ConditioningSet(given, others, self.lags, self.embedding)

    def _test_source(
        self,
        source: Variable,
        source_terms: Sequence[SelectedTerm],
        target: Variable,
        conditioning: ConditioningSet,
        fit: NuisanceFit,
        rng: np.random.Generator,
    ) -> Significance:
        n_bins, n_cells = self.n_bins or DEFAULT_BINS, 1
        if not target.is_continuous:
            n_cells = (
                fit.condition[1]
                * target.n_levels
                * (n_bins if source.is_continuous else source.n_levels)
            )
        test = ConditionalTest(
            LaggedSource(source, source_terms, target, fit),
            target,
            fit,
            StratifiedPermuter(fit.strata, self.n_surrogates, n_cells, rng),
            self.embedding.source_history,
            n_bins,
        )
        found = test.run(self.lags, self.extend_tail)
        n_times = target.layout.n_times
        accounted_for = list_deterministic_terms([fit.mean_terms, source_terms], n_times)
        accounted_for += conditioning.list_given(target.layout)
        variables = source, target, *(variable for variable, _ in conditioning.given)
        types = [(variable.name, variable.is_continuous) for variable in variables]
        is_ordered = source.is_ordered and target.is_ordered
        return self._build_result(found, "matched", types, accounted_for, is_ordered)

    def _build_result(
        self,
        found: Comparison,
        null: str,
        types: Sequence[tuple[str, bool]],
        accounted_for: Sequence[ConditioningTerm],
        is_ordered: bool,
    ) -> Significance:
        """``types`` has each series' name and whether it is continuous, from the source on."""
        own_past = [OWN_PAST] if self.embedding.target_history else []
        return build_result(
            found,
            self.base,
            self.extend_tail and null == "matched",
            null=null,
            direction=f"{types[0][0]} → {types[1][0]}",
            conditioning_terms=(*own_past, *accounted_for),
            variable_types={
                name: "continuous" if is_continuous else "categorical"
                for name, is_continuous in types
            },
            skipped_lags=tuple(sorted({*self.lags.tolist()} - {*found.lags.tolist()})),
            _is_ordered=is_ordered,
        )
