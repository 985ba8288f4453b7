import numpy as np
import pytest
from scipy import stats

import telib
from telib.book.synthetic_scenarios import simulate_noisy_copy


def test_power_follows_the_noncentral_chi_square():
    sizes = [250, 500]
    curve = telib.power_curve(simulate_noisy_copy, sizes, n_runs=600, null="shuffle", rng=0)
    te = 0.6 * np.log(1.2) + 0.4 * np.log(0.8)
    expected = [telib.exact.chi_square_power(size, 2, te) for size in sizes]
    np.testing.assert_allclose(curve.power, expected, atol=0.07)
    assert curve.size_interval(0.9) == (250, 500)


def test_the_minimum_size_must_hold_for_all_larger_sizes():
    curve = telib.PowerCurve(
        np.array([10, 20, 30, 40]), np.array([0.9, 0.7, 0.8, 0.9]), 10, 0.05, ""
    )
    assert curve.minimum_size() == 30
    assert curve.minimum_size(power=0.95) is None
    assert curve.size_interval() == (None, None)


def test_lags_option_selects_scan_lags():
    def simulate_delayed_copy(n, rng):
        return simulate_noisy_copy(n, rng, lag=3, share=0.5)

    assert telib.power_curve(
        simulate_delayed_copy, [800], n_runs=20, lags=iter([1, 2, 3]), rng=0
    ).power == [1]
    assert telib.power_curve(simulate_delayed_copy, [800], n_runs=20, rng=0).power < 0.3


def test_simulate_returning_three_series_is_rejected():
    with pytest.raises(ValueError, match=r"must return \(source, target\)"):
        telib.power_curve(lambda n, rng: np.zeros((3, n)), [100])


def test_minimum_size_interpolates_between_simulated_sizes():
    curve = telib.PowerCurve(np.array([100, 400]), np.array([0.7, 0.9]), 10, 0.05, "")
    assert [curve.minimum_size(power) for power in (0.5, 0.8, 0.9)] == [100, 200, 400]


@pytest.mark.parametrize("n_successes", [0, 1, 17, 40])
def test_interval_matches_clopper_pearson(n_successes):
    curve = telib.PowerCurve(np.array([100]), np.array([n_successes / 40]), 40, 0.05, "")
    np.testing.assert_allclose(
        np.ravel(curve.interval), stats.binomtest(n_successes, 40).proportion_ci()
    )


def test_reverse_dependence_does_not_count_as_a_detection():
    def simulate_reversed_pair(n, rng):
        x, y = telib.models.coupled_arma(n, coupling=0.7, delay=1, rho=0.9, rng=rng)
        return telib.quantile_bins(y, 3), telib.quantile_bins(x, 3)

    assert (
        telib.surrogate_test(*simulate_reversed_pair(20_000, 0), null="shuffle", rng=0).pvalue
        <= 0.05
    )
    assert telib.power_curve(
        simulate_reversed_pair, [20_000], n_runs=5, null="shuffle", rng=0
    ).power == [0]
