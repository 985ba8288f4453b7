"""Step 3, for numbers: studentized score statistics of the target's and the source's residuals.

For residuals u and v, z² = (Σuv)² / Σu²v². Without a link it is about chi-square with one degree of
freedom, also where the variances of u and v rise and fall together.
"""

from typing import NamedTuple

import numpy as np

from .._core.jit import Array
from .._core.parallel import stop_if_cancelled
from ._linear_algebra import compute_power_spectrum, compute_whitening
from ._nuisance_model import NuisanceFit
from ._permutation import StratifiedPermuter
from ._regression import STRONG_GAIN
from ._source import LaggedSource
from ._statistic import Encoder, Statistic, match_moments

_TINY = 1e-100
# About the mean square of the Dickey-Fuller t, where the source is the lagged regressor itself.
# Without this bound, the link from a random walk would be lost.
_MAX_BIAS_FACTOR = 3
_MAX_R_SQUARED = 1 - 1e-9  # an exact copy has infinite transfer entropy


class Contrasts(NamedTuple):
    """Groups of source columns that are tested together. Observations are sorted by stratum."""

    columns: Array  # [group, k, observation], orthonormal within a group
    mask: Array  # [group, observation]
    spectra: Array  # [k, frequency], of the first group's columns before residualization


def build_contrasts(
    source: LaggedSource, features: Array, lags: Array, history: int, permuter: StratifiedPermuter
) -> list[Contrasts]:
    """For each of the flat ``features``, make a group of ``history`` samples at each lag."""
    window_lags = np.add.outer(lags, np.arange(history))
    mask = source.read_mask(window_lags).all(axis=1)
    return _whiten_groups(source, source.read(features, window_lags), mask, permuter)


def build_joint_contrasts(
    source: LaggedSource, values: Array, lags: Array, history: int, permuter: StratifiedPermuter
) -> Contrasts:
    """Make one group of the flat ``values`` at all ``lags``, as in Granger's test."""
    window_lags = np.unique(np.add.outer(lags, np.arange(history)))[None]
    masks = source.read_mask(window_lags)
    # A filled gap would dominate the differences of a smooth source, so complete windows are used
    # unless most observations have none.
    mask = masks.all(axis=1)
    if 2 * np.count_nonzero(mask) < mask.size:
        mask = masks.any(axis=1)
    return _whiten_groups(source, source.read(values[None], window_lags), mask, permuter)[0]


def build_features(values: Array) -> Array:
    """Return the centered ``values``, an even function of them and an odd one."""
    signs = np.sign(values)
    odd = signs - values * (signs @ values) / (values @ values + _TINY)
    return np.array([values, abs(values), odd])


class ScoreTest:
    """Tests source columns against one row of the target's residuals."""

    def __init__(
        self, residuals: Array, fit: NuisanceFit, permuter: StratifiedPermuter, n_absorbed: int
    ) -> None:
        """``n_absorbed`` counts degrees of freedom that both series lost, beyond the regressors."""
        self._fit, self._permuter = fit, permuter
        self._residuals = permuter.center(residuals)
        self._squares = self._residuals**2
        self._kurtosis = (
            len(residuals) * np.sum(self._squares**2) / (self._squares.sum() ** 2 + _TINY)
        )
        # A fit shrinks each residual by its leverage, which the data's variances undo (HC2).
        n_unlisted = max(fit.dof - len(fit.regressors), 0) + n_absorbed
        leverage = (fit.regressors**2).sum(axis=0)[permuter.order] + n_unlisted / len(residuals)
        self._unbiased_squares = self._squares / np.maximum(1 - leverage, 1 / len(residuals))

    def compute_scores(self, residuals: Array) -> Array:
        """Return the data's signed z for each of the source's residuals[lag, observation]."""
        columns = self._permuter.center(residuals)
        return columns @ self._residuals / np.sqrt(columns**2 @ self._squares + _TINY)

    def test_contrasts(
        self, named: dict[str, Contrasts], is_gaussian: bool
    ) -> dict[str, Statistic]:
        """Sum z² within each group. ``is_gaussian`` takes -ln(1 - R²) / 2 as the entropy."""
        columns = np.vstack([c.columns.reshape(-1, len(self._residuals)) for c in named.values()])
        sums = self._permuter.sum_products(self._residuals, columns)
        squares = np.square(columns, out=columns)
        variances = self._permuter.sum_products(self._squares, squares)
        inflations = self._estimate_inflation(named)
        variances[0] = squares @ self._unbiased_squares * inflations
        z_squared = sums**2 / (variances + _TINY)
        # An Edgeworth term: a studentized score is bounded, so its tail is steeper than chi-square.
        excess = (np.vecdot(squares, squares) * self._kurtosis).clip(0, 1) / 6
        corrected = z_squared * (1 + z_squared * excess)

        statistics, stop = {}, 0
        for name, contrasts in named.items():
            n_groups, size, _ = contrasts.columns.shape
            start, stop = stop, stop + n_groups * size
            projections = sums[0, start:stop].reshape(n_groups, size)
            if is_gaussian:
                explained = (projections**2).sum(axis=1)
                log_likelihood = self._compute_log_likelihood(explained, contrasts.mask)
            else:
                log_likelihood = z_squared[0, start:stop].reshape(n_groups, size).sum(axis=1) / 2
            chi_square = np.einsum("rgk->rg", corrected[:, start:stop].reshape(-1, n_groups, size))
            dof = np.count_nonzero(projections, axis=1)
            inflation = float(inflations[start:stop].mean())
            statistics[name] = Statistic(chi_square, dof, log_likelihood, inflation=inflation)
        return statistics

    def test_levels(self, encode: Encoder, lags: Array) -> Statistic:
        """Run an analysis of variance by the source's levels at each of ``lags``."""
        permuter, chi_squares, gains = self._permuter, [], []
        for lag in lags[:, None]:
            stop_if_cancelled()
            codes, n_levels = encode(lag)
            levels = codes[0, permuter.order] + 1  # a gap is level 0
            sums = permuter.sum_by_level(self._residuals, levels, n_levels + 1)[:, 1:]
            variances = permuter.sum_by_level(self._squares, levels, n_levels + 1)[:, 1:]
            chi_squares.append((sums**2 / (variances + _TINY)).sum(axis=1))
            counts = np.bincount(levels, minlength=n_levels + 1)[1:]
            gains.append(
                self._compute_log_likelihood((sums[0] ** 2 / counts.clip(1)).sum(), levels > 0)
            )
        return match_moments(np.transpose(chi_squares) / 2)._replace(log_likelihood=np.array(gains))

    def _compute_log_likelihood(self, explained: Array, mask: Array) -> Array:
        r_squared = (explained / (mask @ self._squares + _TINY)).clip(0, _MAX_R_SQUARED)
        return -0.5 * np.log1p(-r_squared) * mask.sum(axis=-1)

    def _estimate_inflation(self, named: dict[str, Contrasts]) -> Array:
        """Return the factor by which serial dependence widens the variance of each column's z.

        It is Bartlett's formula, over the share of the column that the regressors leave by chance.
        Without it, random walks and filtered noise would seem linked.
        """
        # The best group is fitted first, so that a true link does not count as autocorrelation.
        groups = [group for contrasts in named.values() for group in contrasts.columns]
        best = max(groups, key=lambda group: np.square(group @ self._residuals).sum())
        residuals = np.empty_like(self._residuals)
        residuals[self._permuter.order] = self._residuals - best @ self._residuals @ best
        autocorrelation = np.fft.irfft(compute_power_spectrum(residuals))
        autocorrelation /= autocorrelation[0] + _TINY
        autocorrelation[len(residuals) * autocorrelation**2 < STRONG_GAIN] = 0
        density, share = np.fft.rfft(autocorrelation).real.clip(0), self._fit.residual_share
        factors = []
        for columns, _, spectra in named.values():
            total = spectra.sum(axis=1) + _TINY
            # The share counts twice: it shortens the column, and lagged regressors bias its score.
            relative_share = (spectra @ share + _TINY) / (total * share.mean() + _TINY)
            bias = np.minimum(relative_share**-2, _MAX_BIAS_FACTOR)
            factors.append(np.tile(spectra @ density / total * bias, len(columns)))
        return np.maximum(1, np.concatenate(factors))


def _whiten_groups(
    source: LaggedSource, lagged: Array, mask: Array, permuter: StratifiedPermuter
) -> list[Contrasts]:
    """Return the contrasts of each feature in ``lagged[feature, group, k, observation]``."""
    residuals = permuter.center(source.compute_residuals(lagged, mask))
    whitening = compute_whitening(residuals)
    first = lagged[:, 0] * mask[0]
    first -= first.sum(axis=-1, keepdims=True) / max(np.count_nonzero(mask[0]), 1) * mask[0]
    spectra = compute_power_spectrum(whitening[:, 0] @ first)
    is_single = lagged.shape[2] == 1  # where a matrix product is several times slower
    columns = (
        np.multiply(whitening, residuals, out=residuals) if is_single else whitening @ residuals
    )
    mask = mask.take(permuter.order, axis=1)
    return [Contrasts(part, mask, spectrum) for part, spectrum in zip(columns, spectra)]
