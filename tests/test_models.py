import numpy as np
import pytest
import reference_implementations
from hypothesis import given, settings
from hypothesis import strategies as st

import telib
from telib import exact, models


def list_sites(size):
    return list(np.ndindex(size, size))


def test_a_small_lattice_matches_full_enumeration():
    temperatures = [3.5, 1.8, 2.269]
    run = models.ising(4, temperatures, 400_000, rng=0)
    actual = np.transpose([run.energy.mean(axis=1), abs(run.magnetisation).mean(axis=1)])
    expected = [
        reference_implementations.enumerate_ising(4, temperature) for temperature in temperatures
    ]
    np.testing.assert_allclose(actual, expected, rtol=0.006)


def test_gated_dynamics_match_reference():
    def summarise_spins(spins):
        a, b, g = spins[:, 500:]
        pairs = (g, a, 3), (g, a, 2), (a, g, 3), (b, a, 1)
        transfer_entropies = [
            telib.transfer_entropy(source, target, lag=lag) for source, target, lag in pairs
        ]
        return [*transfer_entropies, telib.rate_of_change(a), telib.rate_of_change(g)]

    def simulate_summary(rng):
        gate = models.Gate(lag=3)
        return summarise_spins(models.ising(5, 2.8, 40_000, gate=gate, burn_in=0, rng=rng).spins[0])

    actual = np.array(telib.repeat(simulate_summary, 20, rng=0))
    generators = np.random.default_rng(1).spawn(20)
    expected = np.array(
        [
            summarise_spins(reference_implementations.simulate_gated_ising(5, 2.8, 40_000, 3, rng))
            for rng in generators
        ]
    )
    standard_error = np.sqrt((actual.var(axis=0) + expected.var(axis=0)) / 19)
    assert (abs(actual.mean(axis=0) - expected.mean(axis=0)) < 4 * standard_error).all()
    assert (standard_error < 0.04 * actual.mean(axis=0)).all()


@pytest.mark.parametrize(("size", "n_gated"), [(2, 1), (7, 0), (7, 12), (19, 2)])
def test_spins_match_reference_with_the_same_random_numbers(size, n_gated):
    temperatures = np.linspace(2, 9, 64)
    n_samples = 8000 // size**2
    targets = list_sites(size)[size**2 - n_gated :]
    gate = models.Gate(source=(1, 0), targets=targets, lag=2)
    options = {"sites": list_sites(size), "gate": gate, "burn_in": 0, "rng": 0}
    actual = models.ising(size, temperatures, n_samples, **options).spins
    draws = reference_implementations.generate_splitmix64(
        int(np.random.default_rng(0).integers(2**64, dtype=np.uint64))
    )
    expected = reference_implementations.simulate_metropolis(
        size, temperatures, n_samples, draws, (1, 0), gate.targets, 2
    )
    np.testing.assert_array_equal(actual, expected.reshape(n_samples, size**2, 64).T)


@pytest.mark.parametrize("lag", [1, 10])
def test_gated_spins_do_not_flip_while_the_gate_is_closed(lag):
    run = models.ising(6, [2.0, 3.0, 9.0], 5000, gate=models.Gate(lag=lag), rng=0)
    has_flipped = (run.spins[:, :2, lag:] != run.spins[:, :2, lag - 1 : -1]).any(axis=1)
    is_closed = run.spins[:, 2, :-lag] == -1
    assert is_closed.any(axis=1).all()
    assert has_flipped.any(axis=1).all()
    assert not (has_flipped & is_closed).any()


@settings(max_examples=20)
@given(st.integers(2, 26), st.integers(1, 140), st.sampled_from(["up", "down", "random"]))
def test_totals_equal_sums_over_the_lattice(size, n_temperatures, start):
    temperatures = np.linspace(0.5, 6, n_temperatures)
    run = models.ising(size, temperatures, 4, sites=list_sites(size), start=start, burn_in=3, rng=0)
    lattices = run.spins.transpose(0, 2, 1).reshape(n_temperatures, 4, size, size).astype(int)
    np.testing.assert_array_equal(run.magnetisation, lattices.sum(axis=(2, 3)))
    np.testing.assert_array_equal(
        run.energy, reference_implementations.compute_lattice_energy(lattices)
    )


def test_totals_option_does_not_change_the_spins():
    with_totals, without_totals = (
        models.ising(7, [2, 3], 99, totals=totals, rng=0) for totals in (True, False)
    )
    np.testing.assert_array_equal(without_totals.spins, with_totals.spins)
    with pytest.raises(AttributeError, match="totals=True"):
        without_totals.energy.mean()


def test_chain_does_not_depend_on_the_other_temperatures(rng):
    temperatures = np.concatenate([rng.uniform(1, 5, 98), [2.3, 2.3]])
    batch_run = models.ising(5, temperatures, 300, gate=models.Gate(), rng=1)
    for k in 0, 63, 64, 99:
        single_run = models.ising(5, temperatures[k], 300, gate=models.Gate(), rng=1)
        np.testing.assert_array_equal(single_run.spins[0], batch_run.spins[k])


def test_start_and_burn_in_are_applied():
    assert models.ising(8, 0.5, 5, start="down").magnetisation.max() == -64
    random_start_run = models.ising(100, 0.5, 1, start="random", burn_in=0, rng=0)
    assert abs(random_start_run.magnetisation.item()) < 0.1 * 100**2
    long, short = (models.ising(8, 3, 50 - n, burn_in=n, rng=0).energy for n in (0, 20))
    np.testing.assert_array_equal(long[:, 20:], short)


@pytest.mark.parametrize(
    ("n_states", "n_enabling", "mu_z"), [(2, 1, 0.1), (2, 1, 0.75), (5, 2, 0.3)]
)
def test_random_transition_matches_the_closed_form(n_states, n_enabling, mu_z):
    model = {"n_states": n_states, "n_enabling": n_enabling, "causal_lag": 4}
    x, y, z = models.random_transition(10**6, mu_x=0.6, mu_y=0.2, mu_z=mu_z, rng=0, **model)
    for target, mu in (x, 0.6), (y, 0.2):
        expected = [
            exact.random_transition_te(lag, mu_target=mu, mu_source=mu_z, **model)
            for lag in range(1, 9)
        ]
        np.testing.assert_allclose(telib.lag_profile(z, target, range(1, 9)), expected, atol=0.002)


def test_random_transition_initial_state_is_uniform(rng):
    model = {"n_states": 3, "n_enabling": 1, "causal_lag": 1, "mu_x": 0, "mu_y": 0, "mu_z": 0}
    starts = np.ravel([models.random_transition(1, rng=rng, **model) for _ in range(500)])
    np.testing.assert_allclose(np.bincount(starts), [500] * 3, rtol=0.15)


@settings(max_examples=30)
@given(st.integers(1, 8), st.integers(1, 3), st.integers(1, 15), st.floats(0, 1))
def test_coupled_arma_matches_reference(p, q, delay, coupling):
    model = {"p": p, "q": q, "rho": 0.5 / p, "coupling": coupling, "delay": delay}
    noise = np.random.default_rng(3).random((2, 60 + delay)) * [[0.3], [2]]
    actual = models.coupled_arma(60, epsilon=0.3, target_epsilon=2, burn_in=0, rng=3, **model)
    np.testing.assert_allclose(
        actual, np.array(reference_implementations.simulate_coupled_arma(noise, **model))[:, delay:]
    )


@pytest.mark.parametrize("r", [3.7, 4])
def test_logistic_maps_satisfy_their_recurrences(r):
    x, y = models.coupled_logistic(500, coupling=0.3, r=r, rng=0)
    np.testing.assert_allclose(x[1:], r * x[:-1] * (1 - x[:-1]))
    np.testing.assert_allclose(y[15:], 0.7 * r * y[14:-1] * (1 - y[14:-1]) + 0.3 * x[:-15])


def test_orbit_that_collapses_to_zero_is_restarted():
    class CollapsingOrbitGenerator(np.random.Generator):
        starts = iter([[0.5, 0.3], [0.1, 0.3]])

        def random(self, size):
            return np.array(next(self.starts))

    x, _ = models.coupled_logistic(
        100, coupling=0.1, rng=CollapsingOrbitGenerator(np.random.PCG64())
    )
    assert x.std() > 0.2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: models.ising(10**5, 2, 10), "size .* 4,096"),
        (lambda: models.ising(10, np.ones(64), 10**9), "GiB"),
        (lambda: models.ising(10, [2, 0], 10), "temperatures"),
        (lambda: models.ising(10, [np.nan], 10), "temperatures"),
        (lambda: models.ising(10, [], 10), "temperatures"),
        (lambda: models.ising(10, 2, 10, sites=[(10, 0)]), "sites"),
        (lambda: models.ising(10, 2, 10, gate=models.Gate(lag=0)), "gate.lag"),
        (lambda: models.ising(10, 2, 10, gate=models.Gate(source=(0, -1))), "gate.source"),
        (lambda: models.ising(10, 2, 10, start="hot"), "start"),
        (lambda: models.coupled_arma(10, coupling=0.5, p=4), "stationary"),
        (lambda: models.coupled_logistic(10, coupling=1.5), "coupling"),
    ],
)
def test_invalid_input_is_rejected(function, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function()
