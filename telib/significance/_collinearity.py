"""Reject collinear series in a network: given each other, none of them could show a link."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._core.alignment import EmbeddingParameters
from .._core.jit import Array
from ._nuisance_model import ConditioningSet, select_linear_terms
from ._regression import COLLINEARITY, MIN_ROWS_PER_TERM, STRONG_GAIN, Regression, Terms
from ._variables import Variable

_MAX_UNIQUE_SHARE = 0.01
# In standard deviations. Variable rescales isolated values, which breaks a linear relation.
_MAX_DEVIATION = 3


class _Columns(NamedTuple):
    """The values of a variable, or the indicators of its levels, as [k, time]."""

    variable: Variable
    values: Array
    is_observed: Array


def check_collinearity(variables: Sequence[Variable], given: Sequence[Variable]) -> None:
    """Raise ValueError if one of ``variables`` is a linear function of the others and ``given``."""
    candidates = [_build_columns(variable) for variable in given if variable.n_levels > 1]
    for response in (_build_columns(variable) for variable in variables if variable.n_levels > 1):
        if names := _find_collinear_names(response, candidates):
            raise ValueError(
                f"series {response.variable.name!r} is collinear with "
                f"{', '.join(map(repr, names))}, so each would hide the links of the others: "
                "drop one of them"
            )
        candidates.append(response)


def _build_columns(variable: Variable) -> _Columns:
    values, is_observed = variable.layout.flatten(variable.responses), variable.flat_observed
    if not variable.is_continuous:
        return _Columns(variable, values[:-1], is_observed)  # the last marks changes of level
    is_observed = is_observed & (abs(values[0]) <= _MAX_DEVIATION)
    return _Columns(variable, values * is_observed, is_observed)


def _find_collinear_names(response: _Columns, candidates: Sequence[_Columns]) -> list[str]:
    regressors = candidates
    if (rows := _find_complete_rows(response, regressors)) is None:
        regressors = _select_regressors(response, candidates)
        rows = _find_complete_rows(response, regressors)
    if rows is None or not regressors:
        return []
    coefficients, unique_variance = _fit_least_squares(response, regressors, rows)

    # A test sees only the part of a source that is unique to it. Below this share of the source's
    # innovations, not even a link as strong as the target's noise is significant.
    max_share = min(_MAX_UNIQUE_SHARE, STRONG_GAIN / int(np.count_nonzero(rows)))
    if unique_variance > max_share:  # the total variance is 1, so the next fit is skipped
        return []
    own_past = ConditioningSet([], [], np.zeros(1, int), EmbeddingParameters())
    innovations = select_linear_terms(response.variable, own_past, rows)
    innovation_variance = np.square(innovations.residuals[0]).sum() / innovations.n_rows
    if unique_variance > max_share * innovation_variance + COLLINEARITY:
        return []

    names = [other.variable.name for other in regressors for _ in other.values]
    is_needed = np.square(coefficients).max(axis=1) > unique_variance + COLLINEARITY
    return list(dict.fromkeys(compress(names, is_needed)))


def _find_complete_rows(response: _Columns, regressors: Sequence[_Columns]) -> Array | None:
    """Return the times at which all are observed, or None if they are too few for a fit."""
    rows = np.all([columns.is_observed for columns in (response, *regressors)], axis=0)
    n_terms = 1 + sum(len(columns.values) for columns in regressors)
    return rows if np.count_nonzero(rows) >= MIN_ROWS_PER_TERM * n_terms else None


def _select_regressors(response: _Columns, candidates: Sequence[_Columns]) -> list[_Columns]:
    fit = Regression(response.values, response.is_observed)
    fit.select_terms_forward(
        [Terms(other.variable, other.values, multiplicity=len(candidates)) for other in candidates]
    )
    selected = {term.terms.origin for term in fit.selected}
    return [other for other in candidates if other.variable in selected]


def _fit_least_squares(
    response: _Columns, regressors: Sequence[_Columns], rows: Array
) -> tuple[Array, float]:
    """Return the coefficients [regressor, response], and the largest residual variance."""
    design = np.vstack([other.values[:, rows] for other in regressors])
    design -= design.mean(axis=1, keepdims=True)
    values = response.values[:, rows]
    coefficients = np.linalg.lstsq(design @ design.T, design @ values.T)[0]
    return coefficients, float((values - coefficients.T @ design).var(axis=1).max())
