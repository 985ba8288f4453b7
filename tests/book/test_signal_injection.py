import numpy as np
import pytest
from scipy.signal import lfilter

from telib.book import signal_injection


def simulate_ar1(rng, ar_coefficient, n=20_000):
    return lfilter([1], [1, -ar_coefficient], rng.normal(size=(1, n)))


@pytest.mark.parametrize("ar_coefficient", [0, 0.5, 0.95])
def test_injected_coupling_has_the_requested_strength_and_lag(rng, ar_coefficient):
    source = rng.normal(size=(1, 20_000))
    target = simulate_ar1(rng, ar_coefficient)
    injector = signal_injection.CouplingInjector(target, rng)
    x = source[0]
    y = injector.inject_coupling(source, 3, 0.4)[0]
    regressors = np.transpose([y[2:-1], x[:-3], x[1:-2], np.ones(len(x) - 3)])
    coefficients, (residual_sum,), *_ = np.linalg.lstsq(regressors, y[3:])
    own_weight, source_weight, adjacent_weight, _ = coefficients
    assert source_weight / np.sqrt(residual_sum / len(regressors)) == pytest.approx(0.4, abs=0.03)
    assert (own_weight, adjacent_weight) == pytest.approx((ar_coefficient, 0), abs=0.03)


def test_injection_preserves_target_values_and_gaps(rng):
    source = rng.normal(size=(3, 200))
    target = rng.poisson(0.5, (3, 200)).astype(float)
    target[rng.random(target.shape) < 0.2] = np.nan
    injector = signal_injection.CouplingInjector(target, rng)
    coupled_target = injector.inject_coupling(source, 2, 0.8)
    np.testing.assert_array_equal(np.isnan(coupled_target), np.isnan(target))
    np.testing.assert_array_equal(np.sort(coupled_target, axis=None), np.sort(target, axis=None))
    assert np.nansum(abs(coupled_target - target)) > 0
    np.testing.assert_array_equal(injector.inject_coupling(source, 2, 0), target)


def test_circular_shift_preserves_alignment_and_gaps(rng):
    first = np.arange(200.0).reshape(1, -1)
    second = -first
    first[0, 5:20] = second[0, ::3] = np.nan
    shifted = signal_injection.shift_circularly([first, second], rng)
    np.testing.assert_array_equal(np.isnan(shifted), np.isnan([first, second]))
    np.testing.assert_array_equal(np.sort(shifted), np.sort([first, second]))
    assert (shifted[0] == -shifted[1])[~np.isnan(first + second)].all()
    assert np.nanmin(abs(shifted[0] - first)) >= 30


def test_circular_shift_moves_whole_trials(rng):
    trials = np.arange(60.0).reshape(6, 10)
    (shifted,) = signal_injection.shift_circularly([trials], rng)
    assert (shifted % 10 == trials % 10).all()
    assert (shifted != trials).all()
