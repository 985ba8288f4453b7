import numpy as np
import pytest

from telib.book.paper1 import observables
from telib.book.paper1.temperatures import T


def test_susceptibilities_are_scaled_variances(rng):
    m = rng.integers(-60, 101, (len(T), 500))
    result = observables.compute_susceptibilities(m, 10)
    np.testing.assert_allclose(result["χ"], m.var(axis=1) / (100 * T))
    np.testing.assert_allclose(result["χ from |m|"], abs(m).var(axis=1) / (100 * T))


def test_measures_use_the_expected_source_and_target_sites(rng):
    b, g = rng.choice(np.int8([-1, 1]), (2, 5000), p=[0.4, 0.6])
    a = np.roll(g, 1)
    spins = np.array([[a, b, g]])
    result = observables.measure_a_and_g(spins, lag=1) | observables.measure_te_into_a(spins)
    assert result["covariance"] == pytest.approx([np.cov(a, g, ddof=0)[0, 1]])
    assert {name for name, (value,) in result.items() if value > 0.1} == {"TE G → A", "from G"}
