"""What each test statistic provides, so that all can be combined and reported alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._core.encoding import Coded
from .._core.jit import Array

Encoder = Callable[[Array], Coded]  # from lags to the source's codes[lag, observation]


class Statistic(NamedTuple):
    """One statistic at each of several lags, or groups of lags."""

    chi_square: Array  # [resample, lag]; resample 0 is the data
    dof: Array
    log_likelihood: Array  # the data's gain from the source: transfer entropy times observations
    unit: float = 0.5  # a resample's log-likelihood for each unit of its chi-square
    inflation: float = 1  # the factor by which serial dependence has reduced the data's chi-square


def concatenate_statistics(parts: Sequence[Statistic]) -> Statistic:
    chi_square, dof, log_likelihood, _, inflations = zip(*parts)
    arrays = np.hstack(chi_square), np.hstack(dof), np.hstack(log_likelihood)
    return Statistic(*arrays, inflation=max(inflations))


def match_moments(log_likelihood: Array, inflation: float = 1) -> Statistic:
    """Scale ``log_likelihood[resample, lag]`` to a chi-square with the same mean and variance.

    This is Satterthwaite's approximation. A sparse table is far from its nominal distribution.
    """
    means, variance = log_likelihood[1:].mean(axis=0), log_likelihood[1:].var(axis=0).mean()
    unit = variance / (2 * means.mean()) if variance > 1e-9 else 0.5
    chi_square = log_likelihood / unit
    chi_square[0] /= inflation
    return Statistic(chi_square, means / unit, log_likelihood[0], unit, inflation)
