"""Least squares with forward selection of lagged terms.

Only the selected terms are materialized, so memory does not grow with the number of lags.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.jit import Array, kernel, reassociating_kernel
from .._core.parallel import stop_if_cancelled

_MAX_TERMS = 60  # per selection, which bounds the time on a series that no model fits
MIN_ROWS_PER_TERM = 5  # with fewer, the residuals keep too few degrees of freedom for a test
STRONG_GAIN = 15  # a chi-square that selection among many candidates seldom reaches by chance
_MIN_ROW_SHARE = 0.25  # dropping the gaps of one regressor must not empty the sample
COLLINEARITY = 1e-13  # a column with a smaller share of its norm left is rounding error
_LAG_ZERO = np.zeros(1, np.int64)


class Terms(NamedTuple):
    """Candidate regressors: each of ``columns[k, time]`` at each of ``lags``."""

    origin: object  # a Variable, or the name of a deterministic term
    columns: Array
    lags: Array = _LAG_ZERO
    multiplicity: Any = 1  # for each lag, the number of candidates that are as plausible
    is_observed: Array | None = None  # None if there are no gaps
    is_continuous: bool = False
    is_group: bool = False  # whether selecting one column selects them all


class Factor(NamedTuple):
    """Candidate regressors: all levels of ``codes[time]`` together, at each of ``lags``."""

    origin: object
    codes: Array
    n_levels: int
    lags: Array
    multiplicity: Array
    is_observed: Array
    is_continuous: bool = False


class SelectedTerm(NamedTuple):
    terms: Terms | Factor
    lag: int
    column: Array
    gain: float  # the chi-square by which the residual sum of squares fell


def compute_critical_value(dof: Any, multiplicity: Any = 1) -> Any:
    """Approximate the 5% critical value of the largest of ``multiplicity`` chi-squares."""
    return (np.sqrt(dof) + np.sqrt(1 + np.log(multiplicity))) ** 2


def delay(column: Array, lag: int) -> Array:
    """As np.roll, which takes ten times as long on a short series."""
    return np.concatenate([column[..., -lag:], column[..., :-lag]], axis=-1)


class Regression:
    """Fits ``responses[k, time]`` on the times that the mask ``rows`` selects.

    ``basis`` is orthonormal, and spans a constant and the selected terms. It and ``residuals`` are
    0 outside the rows.
    """

    def __init__(self, responses: Array, rows: Array) -> None:
        self.responses = responses
        self.selected: list[SelectedTerm] = []
        self._min_rows = _MIN_ROW_SHARE * np.count_nonzero(rows)
        self._factor_dof: dict[tuple[object, int], int] = {}
        self._refit(rows)

    @property
    def basis(self) -> Array:
        return self._basis[: self._rank]

    @property
    def dof(self) -> int:
        """The number of fitted parameters per response."""
        return self._rank + sum(self._factor_dof.values())

    @property
    def whitened_fit(self) -> Array:
        """The fitted values [k, time] along their principal axes, in residual deviations."""
        if self._rank == 1:
            return self.basis[1:]
        scaled = np.linalg.cholesky(self._precision).T @ (self.responses @ self.basis[1:].T)
        _, lengths, axes = np.linalg.svd(scaled, full_matrices=False)
        return lengths[:, None] * axes @ self.basis[1:]

    def compute_coefficients(self) -> Array:
        """Return the coefficient of each selected term for the first response."""
        columns = np.array([self.rows, *(term.column for term in self.selected)], float)
        return np.linalg.lstsq(self.basis @ columns.T, self.basis @ self.responses[0])[0][1:]

    def restrict_rows(self, rows: Array) -> None:
        """Fit the selected terms again, if ``rows`` is a smaller mask than the present one."""
        if rows is not self.rows:
            self._refit(rows)

    def include(self, terms: Terms) -> None:
        """Add the first lag of ``terms`` without selection."""
        for column in terms.columns:
            if 2 * MIN_ROWS_PER_TERM * self._rank < self.n_rows:  # leave half for selection
                self._add_column(terms, int(terms.lags[0]), column)

    def select_terms_forward(self, terms: Sequence[Terms], factors: Sequence[Factor] = ()) -> None:
        """Add the best candidate until none has a gain above its critical value."""
        # A continuous variable's levels are candidates only after its linear terms (fewer dof).
        active = [factor for factor in factors if not factor.is_continuous]
        while True:
            while self._select_factor(active):
                pass
            rank = self._rank
            self._select_columns(terms)
            if len(active) == len(factors) and (not factors or self._rank == rank):
                return
            active = list(factors)

    def _select_columns(self, candidates: Sequence[Terms]) -> None:
        sizes = [len(terms.columns) * len(terms.lags) for terms in candidates]
        if not sum(sizes):
            return
        starts, multiplicities = np.cumsum([0, *sizes]), np.empty(sum(sizes))
        for terms, start, stop in zip(candidates, starts, starts[1:]):
            multiplicities[start:stop].reshape(-1, len(terms.lags))[:] = terms.multiplicity
        penalties = compute_critical_value(len(self.responses), multiplicities)
        rows = None
        for _ in range(min(_MAX_TERMS, self.n_rows // MIN_ROWS_PER_TERM - self._rank)):
            stop_if_cancelled()
            if rows is not self.rows:
                rows, n_projected = self.rows, 0
                norms = _sum_products(candidates, rows[None].astype(float), squared=True)[0]
                remaining, cross = norms.copy(), _sum_products(candidates, self.residuals)
            overlaps = _sum_products(candidates, self.basis[n_projected:])
            remaining -= (overlaps**2).sum(axis=0)
            if n_projected:
                cross -= self.responses @ self.basis[n_projected:].T @ overlaps
            n_projected = self._rank
            divisors = np.where(remaining > COLLINEARITY * norms, remaining, np.inf)
            excess = self._compute_gains(cross) / divisors - penalties
            if excess[best := int(excess.argmax())] <= 0:
                return
            index = int(np.searchsorted(starts, best, side="right")) - 1
            terms = candidates[index]
            column, position = divmod(best - starts[index], len(terms.lags))
            if terms.is_group:
                self.include(terms)
            else:
                self._add_column(terms, int(terms.lags[position]), terms.columns[column])
            remaining[best] = 0

    def _select_factor(self, factors: Sequence[Factor]) -> bool:
        """Add the factor and lag with the best analysis of variance, if it is significant."""
        if not factors or self._rank > self.n_rows // MIN_ROWS_PER_TERM:
            return False
        stop_if_cancelled()
        whitened = self.residuals.T @ np.linalg.cholesky(self._precision)
        best_excess, best = 0.0, None
        for factor in factors:
            gains, dofs = _analyze_variance(
                factor.codes, factor.n_levels, factor.lags, whitened, self.rows
            )
            # The levels of a selected factor are paid for. Adding it again is backfitting.
            is_selected = [(factor.origin, lag) in self._factor_dof for lag in factor.lags.tolist()]
            dofs = np.where(is_selected, 1, dofs) * len(self.responses)
            if factor.is_continuous:
                # Schwarz's penalty. The rare values of a count have the largest residuals.
                dofs = dofs * np.log(self.n_rows)
            excess = gains - compute_critical_value(dofs, factor.multiplicity)
            if excess.max() > best_excess:
                best_excess, best = excess.max(), (factor, int(factor.lags[excess.argmax()]))
        rank = self._rank
        if best is not None:
            self._add_factor(*best)
        return self._rank > rank

    def _add_factor(self, factor: Factor, lag: int) -> None:
        """Add the mean residual of each level, as one column per response."""
        levels = delay(factor.codes, lag) + 1  # a gap is level 0
        counts = np.bincount(levels, self.rows).clip(1)
        rank = self._rank
        for means in [np.bincount(levels, residuals) / counts for residuals in self.residuals]:
            self._add_column(factor, lag, means[factor.codes + 1])
        self._factor_dof.setdefault(
            (factor.origin, lag), max(factor.n_levels - 1 - (self._rank - rank), 0)
        )

    def _add_column(self, terms: Terms | Factor, lag: int, column: Array) -> None:
        column = delay(column, lag)
        gain = float(self._compute_gains(self._extend_basis(column)[:, None])[0])
        self.selected.append(SelectedTerm(terms, lag, column, gain))
        if terms.is_observed is not None:
            # Where a strong regressor is missing, the source could act as its proxy.
            rows = self.rows & delay(terms.is_observed, lag)
            n_complete = int(np.count_nonzero(rows))
            omitted_gain = (gain - STRONG_GAIN) * (self.n_rows / max(n_complete, 1) - 1)
            if n_complete >= self._min_rows and omitted_gain > 1:
                self._refit(rows)

    def _compute_gains(self, cross: Array) -> Array:
        return (self._precision @ cross * cross).sum(axis=0)

    def _refit(self, rows: Array) -> None:
        self.rows, self.n_rows = rows, int(np.count_nonzero(rows))
        self.residuals = self.responses * rows
        self._basis, self._rank = np.empty((8, len(rows))), 0
        for column in np.ones(len(rows)), *(term.column for term in self.selected):
            self._extend_basis(column)

    def _extend_basis(self, column: Array) -> Array:
        """Orthogonalize ``column``, and return the residuals' coefficients on the new axis."""
        axis = column * self.rows
        norm = axis @ axis
        axis -= self.basis @ axis @ self.basis
        if axis @ axis < 1e-4 * norm:  # after so much cancellation, one pass is not orthogonal
            axis -= self.basis @ axis @ self.basis
        if (remaining := axis @ axis) <= COLLINEARITY * norm:
            return np.zeros(len(self.residuals))
        if self._rank == len(self._basis):
            self._basis = np.concatenate([self._basis, np.empty_like(self._basis[:8])])
        axis = np.divide(axis, np.sqrt(remaining), out=self._basis[self._rank])
        self._rank += 1
        coefficients = self.residuals @ axis
        self.residuals -= coefficients[:, None] * axis
        covariance = self.residuals @ self.residuals.T / self.n_rows
        covariance.flat[:: len(covariance) + 1] += 1e-6 * covariance.trace() + COLLINEARITY
        self._precision = np.linalg.inv(covariance) if len(covariance) > 1 else 1 / covariance
        return coefficients


def _sum_products(candidates: Sequence[Terms], vectors: Array, squared: bool = False) -> Array:
    """Return products[vector, candidate], summed over time."""
    return np.concatenate(
        [_sum_lagged_products(t.columns, t.lags, vectors, squared) for t in candidates], 1
    )


@reassociating_kernel
def _sum_lagged_products(columns: Array, lags: Array, vectors: Array, squared: bool) -> Array:
    """Return products[vector, column and lag]. ``squared`` squares the columns."""
    n_times, n_lags = columns.shape[1], len(lags)
    products = np.zeros((len(vectors), len(columns), n_lags + 3))
    padded = np.zeros(lags.max() + n_times)
    for c in range(len(columns)):
        padded[-n_times:] = columns[c] ** 2 if squared else columns[c]
        for start in range(0, n_times, 2048):  # a block that stays in the cache for all its lags
            first = len(padded) - n_times + start
            for v in range(len(vectors)):
                block, sums = vectors[v, start : start + 2048], products[v, c]
                for k in range(0, n_lags, 4):  # four lags share each load from the block
                    x0 = padded[first - lags[k] :]
                    x1 = padded[first - lags[min(k + 1, n_lags - 1)] :]
                    x2 = padded[first - lags[min(k + 2, n_lags - 1)] :]
                    x3 = padded[first - lags[min(k + 3, n_lags - 1)] :]
                    s0 = s1 = s2 = s3 = 0.0
                    for i in range(len(block)):
                        s0 += block[i] * x0[i]
                        s1 += block[i] * x1[i]
                        s2 += block[i] * x2[i]
                        s3 += block[i] * x3[i]
                    for offset, total in enumerate((s0, s1, s2, s3)):
                        sums[k + offset] += total
    return products[:, :, :n_lags].copy().reshape((len(vectors), len(columns) * n_lags))


@kernel
def _analyze_variance(
    codes: Array, n_levels: int, lags: Array, residuals: Array, rows: Array
) -> tuple[Array, Array]:
    """Return each lag's sum of squares of ``residuals[time, k]`` between levels, and its dof."""
    gains, dofs = np.zeros(len(lags)), np.zeros(len(lags))
    sums, counts = np.empty((n_levels + 1, residuals.shape[1])), np.empty(n_levels + 1)
    for index, lag in enumerate(lags):
        sums[:], counts[:] = 0, 0
        for t in range(np.uint64(lag), np.uint64(len(codes))):
            level = np.uint64(codes[t - np.uint64(lag)] + 1)
            counts[level] += rows[t]
            for k in range(residuals.shape[1]):
                sums[level, k] += residuals[t, k]
        for level_sums, count in zip(sums[1:], counts[1:]):
            if count:
                dofs[index] += 1
                gains[index] += (level_sums**2).sum() / count
    return gains, np.maximum(dofs - 1, 1)
