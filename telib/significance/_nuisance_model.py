"""Step 2: model the target without the source, and stratify its observations by fitted value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from .._core.alignment import EmbeddingParameters, align_windows, require_windows
from .._core.encoding import GAP, Coded, join_codes
from .._core.jit import Array
from ._conditioning_terms import ConditioningTerm, GivenSeries, Season
from ._linear_algebra import compute_power_spectrum, winsorize
from ._permutation import Strata, stratify
from ._regression import STRONG_GAIN, Factor, Regression, SelectedTerm, Terms, delay
from ._seasonality import find_fundamentals
from ._variable_types import MAX_CATEGORIES
from ._variables import Layout, Variable, standardize

ENSEMBLE_MEAN, TRIAL_MEANS = "time within the trial", "each trial's level"
# How far a regressor may lie beyond a scanned lag. A source can act as a proxy for an omitted one.
OWN_LAGS, GIVEN_LAGS = 20, 100
# The strongest terms are also offered as splines and products. The source of a nonlinear system
# would otherwise explain the misfit of a linear model.
_N_NONLINEAR_TERMS, _MAX_KNOTS = 4, 15


@dataclass(frozen=True)
class ConditioningSet:
    """What the source has to add to."""

    given: Sequence[tuple[Variable, int | None]]  # None stands for all of given_lags
    others: Sequence[Variable]  # the series whose seasons the target may share
    scanned_lags: Array
    embedding: EmbeddingParameters

    @property
    def fixed_lags(self) -> list[tuple[Variable, int]]:
        return [(variable, lag) for variable, lag in self.given if lag is not None]

    @cached_property
    def given_lags(self) -> Array:
        return self._extend_lags(GIVEN_LAGS)

    @cached_property
    def own_lags(self) -> Array:
        n_steps = OWN_LAGS + self.embedding.target_history - 1
        return self.embedding.target_lag - 1 + self._extend_lags(n_steps)

    def list_given(self, layout: Layout) -> list[GivenSeries]:
        """Return each given series with its lag, or the end of its consecutive lags from 1."""
        lags = layout.limit_lags(self.given_lags)
        last_lag = int(np.count_nonzero(lags == np.arange(1, len(lags) + 1)))
        return [
            GivenSeries(variable.name, last_lag if lag is None else lag, is_range=lag is None)
            for variable, lag in self.given
        ]

    def _extend_lags(self, n_steps: int) -> Array:
        """Return lags 1 to ``n_steps``, and ``n_steps`` more after each scanned lag."""
        starts = np.concatenate([[0], self.scanned_lags])
        return np.unique(np.add.outer(starts, np.arange(n_steps + 1)))[1:]


@dataclass(frozen=True)
class NuisanceFit:
    """The target at the flat ``times`` that can be tested. Arrays have one entry for each."""

    times: Array
    condition: Coded  # the symbols that a contingency table is conditioned on
    residuals: Array  # [k, observation]: of the values and, if continuous, of their magnitude
    strata: Strata
    regressors: Array  # [k, observation], orthonormal
    dof: int
    mean_terms: list[SelectedTerm]
    scale_terms: list[SelectedTerm]

    def uses(self, variable: Variable) -> bool:
        return any(term.terms.origin is variable for term in self.mean_terms + self.scale_terms)

    @cached_property
    def residual_share(self) -> Array:
        """The share of a sinusoid of each frequency that the regressors leave unexplained."""
        leverage = sum(map(compute_power_spectrum, self.regressors))
        return np.clip(1 - leverage / len(self.times), 0, 1)


def fit_nuisance_model(target: Variable, conditioning: ConditioningSet) -> NuisanceFit:
    condition, n_conditions = _encode_condition(target, conditioning)
    rows = (condition != GAP) & target.flat_observed
    for variable, lag in conditioning.fixed_lags:
        rows &= delay(variable.flat_observed, lag)
    if conditioning.embedding.target_history:
        rows &= delay(target.flat_observed, conditioning.embedding.target_lag)
    require_windows(rows.any(), target.name, *(other.name for other, _ in conditioning.fixed_lags))

    mean = select_linear_terms(target, conditioning, rows)
    _select_nonlinear_terms(mean)
    # The strata match whatever the residuals still depend on: for a continuous target, their scale.
    if target.is_continuous:
        residuals = winsorize(mean.residuals, mean.n_rows)
        matched = _fit_scale(target, residuals[0], mean, conditioning)
        residuals = np.vstack([residuals, matched.residuals])
        mean.restrict_rows(matched.rows)
    else:
        residuals = mean.residuals[: 0 if target.values is None else 1]
        matched = mean

    times = np.flatnonzero(matched.rows)
    exact = condition[times], n_conditions
    groups = _join_unmodeled_levels(exact, target, mean.selected, times)
    return NuisanceFit(
        times,
        exact,
        residuals.take(times, axis=1),
        stratify(groups, matched.whitened_fit.take(times, axis=1)),
        mean.basis.take(times, axis=1),
        mean.dof,
        mean.selected,
        matched.selected if target.is_continuous else [],
    )


def select_linear_terms(
    variable: Variable, conditioning: ConditioningSet, rows: Array
) -> Regression:
    """Regress ``variable`` on deterministic terms, on its own past and on the given series."""
    layout = variable.layout
    fit = Regression(layout.flatten(variable.responses), rows)
    if variable.ensemble_mean is not None:
        fit.include(Terms(ENSEMBLE_MEAN, layout.flatten(variable.ensemble_mean)))
    # A trial's mean depends on the future, which would bias a score. LaggedSource removes it there.
    if not variable.is_continuous and variable.trial_means is not None:
        fit.include(Terms(TRIAL_MEANS, layout.flatten(variable.trial_means)))
    # A trend confounds only if it is shared. Otherwise it would absorb the link from a slow source.
    others = conditioning.others
    if variable.has_trend and (not others or any(other.has_trend for other in others)):
        fit.include(layout.trend)

    terms = [variable.level_shifts, *variable.seasons]
    for other in conditioning.others:
        terms += [
            season._replace(multiplicity=len(conditioning.others)) for season in other.seasons
        ]
    factors, averages = [], []
    for other, lag in conditioning.given:
        lags = layout.limit_lags(conditioning.given_lags) if lag is None else np.array([lag])
        multiplicity = np.arange(1, len(lags) + 1) * len(conditioning.given)
        terms.append(other.build_terms(lags, multiplicity))
        factors += other.build_factors(lags, multiplicity)
        if lag is None:
            averages.append(Terms(other, other.moving_averages, lags[:1], multiplicity[:1]))
        else:
            fit.include(terms[-1]._replace(columns=terms[-1].columns[:1]))
    if conditioning.embedding.target_history:
        lags = layout.limit_lags(conditioning.own_lags)
        multiplicity = np.arange(1, len(lags) + 1)
        terms.append(variable.backfill_missing(variable.build_terms(lags, multiplicity), fit.rows))
        factors += variable.build_factors(lags, multiplicity)
        averages.append(Terms(variable, variable.moving_averages, lags[:1]))
    fit.select_terms_forward(terms + averages, factors)
    return fit


def list_deterministic_terms(
    models: Iterable[Sequence[SelectedTerm]], n_times: int
) -> list[ConditioningTerm]:
    """Return the trends, seasons and trial effects that clearly mattered in any of ``models``."""
    origins: list[object] = []
    for selected in models:
        gains: defaultdict[object, float] = defaultdict(float)
        for term in selected:
            gains[term.terms.origin] += term.gain
        origins += [origin for origin, gain in gains.items() if gain > 2 * STRONG_GAIN]
    seasons = find_fundamentals(
        (origin for origin in origins if isinstance(origin, Season)), n_times
    )
    return [*dict.fromkeys(name for name in origins if isinstance(name, str)), *seasons]


def _fit_scale(
    target: Variable, residuals: Array, mean: Regression, conditioning: ConditioningSet
) -> Regression:
    """Model the absolute residuals, to control for shared heteroscedasticity."""
    layout = target.layout
    is_observed = layout.unflatten(mean.rows)
    values = standardize(layout.unflatten(abs(residuals)), is_observed)
    magnitude = Variable(target.name, layout, True, is_observed, values)
    return select_linear_terms(magnitude, conditioning, mean.rows)


def _encode_condition(target: Variable, conditioning: ConditioningSet) -> Coded:
    """Return the joint state of a categorical target's history, and of fixed-lag categories."""

    def to_symbols(variable: Variable) -> Array:
        return np.where(variable.flat_observed, variable.flat_codes, np.nan)

    exact = [(to_symbols(v), lag) for v, lag in conditioning.fixed_lags if not v.is_continuous]
    if target.is_continuous:
        symbols, embedding = np.zeros(len(target.flat_observed), np.int8), EmbeddingParameters(0)
    else:
        symbols = to_symbols(target)
        embedding = EmbeddingParameters(
            conditioning.embedding.target_history, 1, conditioning.embedding.target_lag
        )
    windows = align_windows({"source": symbols, "target": symbols}, 1, embedding, exact)
    codes, n_conditions = windows.condition
    return np.concatenate([np.full(windows.start, GAP, codes.dtype), codes]), n_conditions


def _join_unmodeled_levels(
    condition: Coded, target: Variable, selected: Sequence[SelectedTerm], times: Array
) -> Array:
    """If the responses cover only some levels of the target, match given factors exactly."""
    if not target.is_continuous and target.n_levels > MAX_CATEGORIES:
        for factor, lag, _, gain in selected:
            if isinstance(factor, Factor) and factor.origin is not target and gain > STRONG_GAIN:
                levels = delay(factor.codes, lag)[times] + 1
                condition = join_codes(condition, (levels, factor.n_levels + 1))
    return condition[0]


def _select_nonlinear_terms(fit: Regression) -> None:
    strong = [term for term in fit.selected if term.gain > STRONG_GAIN]
    continuous, others = {}, []
    for terms, lag, column, _ in sorted(strong, key=lambda term: -term.gain)[:_N_NONLINEAR_TERMS]:
        if isinstance(terms, Terms) and terms.is_continuous:
            continuous[terms.origin, lag] = delay(terms.columns[0], lag)
        else:
            others.append(column)
    for column in continuous.values():
        fit.select_terms_forward([_build_splines(column, fit)])
    if products := [a * b for a, b in combinations([*continuous.values(), *others], 2)]:
        fit.select_terms_forward([Terms(None, np.array(products), multiplicity=len(products))])


def _build_splines(column: Array, fit: Regression) -> Terms:
    """Return powers of ``column``, and linear and cubic splines with knots at its quantiles."""
    n_knots = min(_MAX_KNOTS, fit.n_rows)
    knots = np.sort(column[fit.rows])[np.arange(1, n_knots + 1) * fit.n_rows // (n_knots + 1)]
    square, hinges = column * column, abs(column - knots[:, None])
    columns = np.vstack([column, square, square * column, hinges, hinges * hinges * hinges])
    return Terms(None, columns, multiplicity=len(columns))
