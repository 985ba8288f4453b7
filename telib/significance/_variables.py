"""A typed series as numeric columns: the responses of its own model, and regressors for others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .._core.encoding import GAP, Coded
from .._core.jit import Array, kernel
from .._core.layout import TrialLayout
from ..symbols import as_real_numbers
from . import _deterministic_terms as deterministic
from ._regression import Factor, Terms, delay
from ._seasonality import detect_seasons
from ._variable_types import MAX_CATEGORIES, TypedSeries, could_be_codes

# Continuous integers with up to this many values are also tested as levels, in case they are codes.
_MAX_LEVELS = 128
# Exponential moving averages stand in for the distant past. Without them, two series that switch
# between slow regimes would seem linked.
_DECAYS = np.array([0.7, 0.9, 0.98])


class Layout(TrialLayout):
    """The layout that all variables of a test share, with what depends on it alone."""

    def limit_lags(self, lags: Array) -> Array:
        """Keep the first of the ascending ``lags``, and those that half of the times can read."""
        return lags[: max(1, np.count_nonzero(lags <= min(self.padding, self.n_times // 2)))]

    @cached_property
    def trend(self) -> Terms:
        basis = self.flatten(deterministic.build_trend_basis(self.n_times)[:, None])
        return Terms("trend", basis)


@dataclass(eq=False)
class Variable:
    """Arrays are indexed [trial, time], unless their name says that they are flat."""

    name: str
    layout: Layout
    is_continuous: bool
    is_observed: Array
    values: Array | None  # standardized, with 0 in the gaps; None for three or more labels
    codes: Array | None = None  # None for a continuous series that cannot be codes
    n_levels: int = 0
    is_ordered: bool = True  # whether a rise has a meaning

    @classmethod
    def from_series(cls, name: str, layout: Layout, typed: TypedSeries, coded: Coded) -> Self:
        """``coded`` has the categories or, for a continuous series, marks its gaps."""
        codes, n_levels = coded
        is_observed = codes != GAP
        if typed.values is None:
            values = standardize(codes == 1, is_observed) if n_levels <= 2 else None
            return cls(name, layout, False, is_observed, values, codes, n_levels, False)

        observed = as_real_numbers(typed.values)[is_observed]
        levels, values = np.unique(observed), np.zeros(codes.shape)
        values[is_observed] = _limit_spacing(observed.astype(float), levels.astype(float))
        values = standardize(values, is_observed)
        if not typed.is_continuous:
            is_ordered = n_levels <= MAX_CATEGORIES
            return cls(name, layout, False, is_observed, values, codes, n_levels, is_ordered)
        if len(levels) > _MAX_LEVELS or not could_be_codes(levels, observed):
            return cls(name, layout, True, is_observed, values, None, len(levels))
        ranks = np.full(codes.shape, GAP, np.int8)
        ranks[is_observed] = levels.searchsorted(observed)
        return cls(name, layout, True, is_observed, values, ranks, len(levels))

    @cached_property
    def flat_observed(self) -> Array:
        return self.layout.flatten(self.is_observed)

    @cached_property
    def flat_codes(self) -> Array:
        assert self.codes is not None
        return self.layout.flatten(self.codes.astype(np.int32), GAP)

    @cached_property
    def responses(self) -> Array:
        """The columns [k, trial, time] that a model of this variable predicts, values first."""
        numeric = [] if self.values is None else [self.values]
        if self.is_continuous:
            return np.array(numeric)
        assert self.codes is not None
        counts = np.bincount(self.codes[self.is_observed], minlength=1)
        # The commonest level is implied by the others, and the next by the values.
        common = np.argsort(-counts, kind="stable")[1 + len(numeric) : MAX_CATEGORIES]
        indicators = [self.codes == level for level in common]
        # Whether the level changes is no sum of indicators, and is what a gate acts on.
        changed = ~self._find_repeats(self.codes) & np.roll(self.is_observed, 1, axis=1)
        changed[:, 0] = False
        return standardize(np.array([*numeric, *indicators, changed]), self.is_observed)

    @cached_property
    def ensemble_mean(self) -> Array | None:
        return deterministic.detect_ensemble_mean(self.responses, self.is_observed)

    @cached_property
    def trial_means(self) -> Array | None:
        return deterministic.detect_trial_means(self.responses, self.is_observed)

    @cached_property
    def has_trend(self) -> bool:
        values = self.layout.flatten(self.responses[0])
        return deterministic.detect_trend(values, self.flat_observed, self.layout.trend.columns)

    @cached_property
    def level_shifts(self) -> Terms:
        steps = deterministic.detect_level_shifts(self.responses[0].sum(axis=0))
        columns = self.layout.flatten(steps[:, None])
        return Terms("shifts of level", columns, multiplicity=self.layout.n_times)

    @cached_property
    def seasons(self) -> list[Terms]:
        features = self.responses if self.is_continuous else self.responses[:-1]
        return [
            Terms(season, self.layout.flatten(waves), multiplicity=waves.shape[-1], is_group=True)
            for season, waves in detect_seasons(self._subtract_ensemble(features), self.is_observed)
        ]

    @cached_property
    def moving_averages(self) -> Array:
        features = self.layout.flatten(self._subtract_ensemble(self.responses))
        return _average_exponentially(features, self.flat_observed, self.layout.n_trials, _DECAYS)

    def build_terms(self, lags: Array, multiplicity: Array) -> Terms:
        """Return the numeric features at each of ``lags``, as candidate regressors."""
        return Terms(
            self, self._features, lags, multiplicity, self.flat_observed, self.is_continuous
        )

    def build_factors(self, lags: Array, multiplicity: Array) -> list[Factor]:
        """Return the levels at each of ``lags`` as candidates, unless the features cover them."""
        if self.codes is None or self.n_levels <= 2:
            return []
        return [
            Factor(
                self,
                self.flat_codes,
                self.n_levels,
                lags,
                multiplicity,
                self.flat_observed,
                self.is_continuous,
            )
        ]

    def backfill_missing(self, terms: Terms, rows: Array) -> Terms:
        """Fill each gap with the next sample, unless one of ``rows`` would then read its future.

        In a smooth series, one gap that is filled with the mean would hide the gain of its lag.
        """
        is_observed = self.flat_observed
        if not (self.is_continuous and delay(is_observed, terms.lags[0])[rows].all()):
            return terms
        times = np.where(is_observed, np.arange(len(is_observed)), len(is_observed) - 1)
        following = np.minimum.accumulate(times[::-1])[::-1]
        return terms._replace(columns=terms.columns.take(following, axis=1))

    @cached_property
    def _features(self) -> Array:
        """The values with their magnitude or, for categories, with whether they changed."""
        if self.is_continuous:
            values = self.responses[0]
            derived = [abs(values)]
            # A value that has just repeated tends to stay, as in an outage that was filled.
            if (is_repeat := self._find_repeats(values) & self.is_observed).any():
                derived.append(values * is_repeat)
            features = np.array([values, *standardize(np.array(derived), self.is_observed)])
        else:
            features = self.responses[[-1] if self.values is None else [0, -1]]
        return self.layout.flatten(self._subtract_ensemble(features))

    def _find_repeats(self, array: Array) -> Array:
        is_repeat = np.zeros(array.shape, bool)
        is_repeat[:, 1:] = (array[:, 1:] == array[:, :-1]) & self.is_observed[:, :-1]
        return is_repeat

    def _subtract_ensemble(self, features: Array) -> Array:
        if self.ensemble_mean is None:
            return features
        mean = deterministic.average_observed(features, self.is_observed, axis=-2)
        return (features - mean) * self.is_observed


def standardize(features: Array, is_observed: Array) -> Array:
    """Give ``features[..., trial, time]`` mean 0 and variance 1, with 0 in the gaps."""
    n_observed, axes = max(np.count_nonzero(is_observed), 1), (-2, -1)
    features = features * is_observed
    centered = (features - features.sum(axes, keepdims=True) / n_observed) * is_observed
    deviation = np.sqrt((centered * centered).sum(axes, keepdims=True) / n_observed)
    return centered / np.where(deviation > 0, deviation, np.inf)


def _limit_spacing(values: Array, levels: Array) -> Array:
    """Rescale ``values``, with no two of their sorted ``levels`` over an interdecile range apart.

    That pulls in an isolated value such as 1e36, and is linear for any other series.
    """
    values, levels = values / 2, levels / 2  # so that no difference overflows
    decile = len(levels) // 10
    limit, spacings = (levels[-1 - decile] - levels[decile]) or 1, np.diff(levels)
    if (spacings <= limit).all():
        return (values - levels[decile]) / limit
    positions = np.cumulative_sum(np.minimum(spacings, limit) / limit, include_initial=True)
    return positions[levels.searchsorted(values)]


@kernel
def _average_exponentially(
    features: Array, is_observed: Array, n_trials: int, decays: Array
) -> Array:
    """Return means[feature and decay, time] of each trial's samples so far."""
    means = np.empty((len(features) * len(decays), len(is_observed)))
    length = len(is_observed) // n_trials
    for k in range(len(means)):
        feature, decay = features[k // len(decays)], decays[k % len(decays)]
        for trial in range(n_trials):
            total, weight = 0.0, 0.0
            for t in range(np.uint64(trial * length), np.uint64((trial + 1) * length)):
                total, weight = decay * total + feature[t], decay * weight + is_observed[t]
                means[k, t] = total / (weight + 1)
    return means
