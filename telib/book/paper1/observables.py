"""The paper's lattice observables. A curve has one value for each temperature in ``T``."""

from collections.abc import Mapping

import numpy as np

from ... import mutual_information, transfer_entropy
from ..._core.jit import Array
from .temperatures import PLOT_MASK, T

Results = Mapping[int, Mapping[str, Array]]  # results[size][name][run, temperature]


def compute_susceptibilities(magnetisation: Array, size: int) -> dict[str, Array]:
    """Return eq. 9 for ``magnetisation[temperature, time]``, and for its absolute value."""
    mean_square = np.einsum("ij,ij->i", magnetisation, magnetisation) / magnetisation.shape[1]
    return {
        name: (mean_square - m.mean(axis=1) ** 2) / (T * size**2)
        for name, m in (("χ", magnetisation), ("χ from |m|", abs(magnetisation)))
    }


def compute_covariance(x: Array, y: Array) -> float:
    """Return eq. 10. ``x`` and ``y`` must contain only ±1."""
    return _compute_mean_spin(x * y) - _compute_mean_spin(x) * _compute_mean_spin(y)


def measure_a_and_g(spins: Array, lag: int) -> dict[str, list[float]]:
    """Return the covariance, the MI and both TEs of ``spins[temperature, site, time]``."""
    return {
        "covariance": [compute_covariance(a, g) for a, _, g in spins],
        "MI": [mutual_information(a, g) for a, _, g in spins],
        "TE G → A": [transfer_entropy(g, a, lag=lag) for a, _, g in spins],
        "TE A → G": [transfer_entropy(a, g, lag=lag) for a, _, g in spins],
    }


def measure_te_into_a(spins: Array) -> dict[str, list[float]]:
    """Return the TE into A at lag 1 from each site of ``spins[temperature, site, time]``."""
    return {
        f"from {name}": [transfer_entropy(sites[k], sites[0]) for sites in spins]
        for k, name in enumerate("ABG")
    }


def integrate_curve(curve: Array) -> Array:
    """Integrate ``curve[..., temperature]`` over ``T[PLOT_MASK]`` by the trapezoidal rule."""
    return np.asarray(np.trapezoid(curve[..., PLOT_MASK], T[PLOT_MASK]))


def _compute_mean_spin(spins: Array) -> float:
    return 2 * int(np.count_nonzero(spins > 0)) / len(spins) - 1
