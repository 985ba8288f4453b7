import numpy as np
import pytest

import telib
from telib import exact


@pytest.mark.parametrize(
    ("temperature", "covariance"),
    [(2.0, 0.005455), (2.5, 0.268474), (3.0, 0.104188), (4.0, 0.028002)],
)
def test_ising_covariance_matches_reference_values(temperature, covariance):
    assert exact.ising_covariance(temperature) == pytest.approx(covariance, abs=1e-6)


def test_large_lattice_matches_infinite_lattice():
    temperatures = [1.8, 2.0, 2.8, 4.0]
    run = telib.models.ising(40, temperatures, 100_000, rng=0)
    for k, temperature in enumerate(temperatures):
        a, _, g = run.spins[k]
        assert run.energy[k].mean() / 1600 == pytest.approx(
            exact.ising_energy(temperature), abs=0.005
        )
        assert run.magnetisation[k].mean() / 1600 == pytest.approx(
            exact.ising_magnetisation(temperature), abs=0.01
        )
        assert telib.mutual_information(a, g) == pytest.approx(
            exact.ising_mutual_information(temperature), rel=0.2, abs=0.0005
        )


def test_the_gated_lattice_reaches_the_plateau():
    a, _, g = telib.models.ising(20, 1e6, 200_000, gate=telib.models.Gate(), rng=0).spins[0]
    assert telib.transfer_entropy(g, a, lag=10) == pytest.approx(
        exact.gated_ising_plateau(), abs=0.003
    )


def test_bias_threshold_and_power_match_simulations(rng):
    n = 5000
    degrees = exact.degrees_of_freedom(3, 3)
    null_distribution = np.array(
        [telib.transfer_entropy(*rng.integers(0, 3, (2, n))) for _ in range(2000)]
    )
    threshold = exact.chi_square_threshold(n, degrees)
    assert null_distribution.mean() == pytest.approx(exact.bias(n, degrees), rel=0.03)
    assert (null_distribution > threshold).mean() == pytest.approx(0.05, abs=0.015)

    def simulate_coupled_pair():
        source, noise = rng.integers(0, 3, (2, n))
        return source, np.where(rng.random(n) < 0.035, np.roll(source, 1), noise)

    te = np.log(3) + sum(p * np.log(p) for p in np.array([0.035, 0, 0]) + 0.965 / 3)
    power = np.mean(
        [telib.transfer_entropy(*simulate_coupled_pair()) > threshold for _ in range(2000)]
    )
    assert power == pytest.approx(exact.chi_square_power(n, degrees, te), abs=0.04)


def test_degrees_of_freedom_use_the_state_count_of_each_history():
    assert exact.degrees_of_freedom(2, 3, target_history=2) == 1 * 2 * 4
    assert exact.degrees_of_freedom(2, 3, source_history=2) == 1 * 8 * 2


@pytest.mark.parametrize("alpha", [0.001, 0.2])
def test_power_equals_alpha_without_coupling(alpha):
    assert exact.chi_square_power(1000, 4, 0, alpha=alpha) == pytest.approx(alpha)


def test_critical_diagonal_correlation_is_two_over_pi():
    p_equal = (1 + 2 / np.pi) / 2
    expected = np.log(2) + p_equal * np.log(p_equal) + (1 - p_equal) * np.log(1 - p_equal)
    actual = exact.ising_mutual_information(exact.CRITICAL_TEMPERATURE, 1)
    assert actual == pytest.approx(expected, rel=1e-5)
