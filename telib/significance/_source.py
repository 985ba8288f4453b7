"""The source at each lag, less what the conditioning set explains of it."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from .._core.alignment import EmbeddingParameters
from .._core.encoding import GAP, Coded, join_codes
from .._core.jit import Array, kernel
from ._linear_algebra import winsorize
from ._nuisance_model import (
    ENSEMBLE_MEAN,
    TRIAL_MEANS,
    ConditioningSet,
    NuisanceFit,
    select_linear_terms,
)
from ._regression import COLLINEARITY, STRONG_GAIN, Regression, SelectedTerm, Terms, delay
from ._variables import Variable


def select_source_terms(source: Variable, given: Sequence[Variable]) -> list[SelectedTerm]:
    """Return the deterministic and given terms that predict the source beyond its own past.

    This is double selection: a confounder that is too weak to enter the target's model, or that
    is hard to fit there, is still removed from the source. Each column includes its coefficient.
    """
    rows = source.flat_observed & delay(source.flat_observed, 1)
    if source.values is None or not rows.any():
        return []
    if not source.is_continuous:  # only the values need a model
        source = Variable(source.name, source.layout, True, source.is_observed, source.values)
    conditioning = ConditioningSet(
        [(other, None) for other in given], [], np.zeros(1, int), EmbeddingParameters()
    )
    fit = select_linear_terms(source, conditioning, rows)
    # A whole season or trend counts together, however little one of its columns gains.
    groups = [season.origin for season in source.seasons] + [source.layout.trend.origin]
    return [
        term._replace(column=coefficient * term.column)
        for term, coefficient in zip(fit.selected, fit.compute_coefficients())
        if term.terms.origin not in (source, ENSEMBLE_MEAN, TRIAL_MEANS)
        and (term.gain > STRONG_GAIN or term.terms.origin in groups)
    ]


class LaggedSource:
    """Reads the source at any lags, for the observations of a nuisance fit.

    ``values`` is flat, less ``terms`` and the trial effects. It is None for three or more labels.
    """

    def __init__(
        self, source: Variable, terms: Sequence[SelectedTerm], target: Variable, fit: NuisanceFit
    ) -> None:
        self.variable, self._fit = source, fit
        self.values: Array | None = None
        self._is_observed = source.flat_observed
        if source.values is not None:
            self.values, self._is_observed = _remove_confounders(source, terms, target)

    def read(self, flat: Array, lags: Array) -> Array:
        """Return ``flat[..., time]`` as [..., *lags.shape, observation]."""
        rows = _read_lagged(flat.reshape(-1, flat.shape[-1]), lags.ravel(), self._fit.times)
        return rows.reshape(*flat.shape[:-1], *lags.shape, -1)

    def read_mask(self, lags: Array) -> Array:
        return self.read(self._is_observed, lags)

    def compute_residuals(self, lagged: Array, mask: Array) -> Array:
        """Return the winsorized residuals of ``lagged[..., group, k, observation]``.

        Each group is fitted on its row of ``mask``, and is 0 elsewhere.
        """
        regressors = self._fit.regressors
        missing = (regressors.compress(~row, axis=1) for row in mask)
        identity = (1 + 1e2 * COLLINEARITY) * np.eye(len(regressors))
        inverses = np.linalg.inv(identity - np.array([part @ part.T for part in missing]))
        mask = mask[:, None]
        residuals = lagged * mask
        rows = residuals.reshape(-1, residuals.shape[-1])
        coefficients = (rows @ regressors.T).reshape(*residuals.shape[:-1], -1) @ inverses
        rows -= coefficients.reshape(len(rows), -1) @ regressors
        residuals *= mask
        return winsorize(residuals, mask.sum(axis=-1, keepdims=True).clip(1))

    def compute_lag_residuals(self, lags: Array) -> Array:
        """Return the residuals [lag, observation] of the values."""
        assert self.values is not None
        lagged = self.read(self.values, lags[:, None])
        return self.compute_residuals(lagged, self.read_mask(lags))[:, 0]

    def encode(self, lags: Array, history: int, n_bins: int | None = None) -> Coded:
        """Return states[lag, observation] of ``history`` levels or, with ``n_bins``, bins."""
        steps = (self._encode_samples(lags + step, n_bins) for step in range(history))
        codes, n_states = reduce(join_codes, steps)
        return codes.reshape(len(lags), -1).astype(np.int32, copy=False), n_states

    def _encode_samples(self, lags: Array, n_bins: int | None) -> Coded:
        if n_bins is None:
            return self.read(self.variable.flat_codes, lags).ravel(), self.variable.n_levels
        masks = self.read_mask(lags)
        codes = np.full(masks.shape, GAP, np.int32)
        for row, residuals, mask in zip(codes, self.compute_lag_residuals(lags), masks):
            if len(observed := residuals[mask].round(8)):
                edges = np.sort(observed)[np.arange(1, n_bins) * len(observed) // n_bins]
                row[mask] = edges.searchsorted(observed, side="right")
        return codes.ravel(), n_bins


@kernel
def _read_lagged(flat: Array, lags: Array, times: Array) -> Array:
    """Return ``flat[row, times - lag]`` as [row, lag, time]. An index wraps around either end."""
    rows, size = np.empty((len(flat), len(lags), len(times)), flat.dtype), flat.shape[1]
    for row in range(len(flat)):
        for k in range(len(lags)):
            shift, series, lagged = -lags[k] % size, flat[row], rows[row, k]
            for i in range(len(times)):
                index = times[i] + shift
                lagged[i] = series[np.uint64(index - size if index >= size else index)]
    return rows


def _remove_confounders(
    source: Variable, terms: Sequence[SelectedTerm], target: Variable
) -> tuple[Array, Array]:
    """Return the flat values less ``terms`` and the trial effects, and where they are observed."""
    layout, is_observed = source.layout, source.is_observed
    values = layout.flatten(source.responses[0])
    deterministic = []
    for term in terms:
        # A given series keeps the coefficient that it has beside the source's own past. Fitted
        # alone, it would take the slow part of any source with it.
        if isinstance(term.terms.origin, Variable):
            values -= term.column
        else:
            deterministic.append(term.column)
    values = layout.unflatten(values) * is_observed

    if source.ensemble_mean is not None:
        n_trials = is_observed.sum(axis=0)
        values -= values.sum(axis=0) / n_trials.clip(1)
        is_observed = is_observed & (n_trials > 1)
        values *= is_observed
    if source.trial_means is not None and target.trial_means is not None:
        # Recursive residuals, because later samples of the source may depend on the target.
        n_earlier = is_observed.cumsum(axis=1) - is_observed
        values -= (values.cumsum(axis=1) - values) / n_earlier.clip(1)
        is_observed = is_observed & (n_earlier > 0)
        values *= is_observed * np.sqrt(n_earlier / (n_earlier + 1))

    values, is_observed = layout.flatten(values), layout.flatten(is_observed)
    if deterministic and is_observed.any():
        regression = Regression(values[None], is_observed)
        regression.include(Terms(None, np.array(deterministic)))
        values = regression.residuals[0]
    return values, is_observed
