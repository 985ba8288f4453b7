import numpy as np
import pytest

from telib import models
from telib.book.studies.small_lattice import (
    SPINS,
    compute_mean_magnetisation,
    compute_stationary_distribution,
)


@pytest.mark.parametrize("gate", [models.Gate(lag=0), models.Gate(targets=(), lag=2)])
def test_stationary_distribution_is_boltzmann_without_lag_or_targets(gate):
    bonds = (SPINS * (np.roll(SPINS, 1, 1) + np.roll(SPINS, 1, 2))).sum(axis=(1, 2))
    weights = np.exp(bonds / 2.5)
    assert compute_stationary_distribution(2.5, gate) == pytest.approx(
        weights / weights.sum(), abs=1e-10
    )


@pytest.mark.parametrize("gate", [models.Gate(lag=1), models.Gate((0, 1), [(2, 2)], lag=3)])
def test_exact_magnetisation_matches_simulation_with_a_lagged_gate(gate):
    simulated = models.ising(3, 4.0, 10**6, gate=gate, rng=0).magnetisation.mean() / 9
    assert simulated == pytest.approx(compute_mean_magnetisation(4.0, gate), abs=0.008)
    assert simulated < -0.01


def test_lag_above_max_lag_raises_value_error():
    with pytest.raises(ValueError, match=r"gate\.lag"):
        compute_stationary_distribution(2.5, models.Gate(lag=30))
