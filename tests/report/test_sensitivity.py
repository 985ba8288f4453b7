import numpy as np
import pytest

from telib import scan_lags
from telib.report.sensitivity import POWER, compute_min_detectable_effect

LAGS = range(1, 6)
N_SAMPLES = 400


@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_min_detectable_effect_is_detected_with_the_stated_power(rng, alpha):
    null_result = scan_lags(*rng.normal(size=(2, N_SAMPLES)), LAGS, rng=rng)
    weight = np.sqrt(np.expm1(2 * compute_min_detectable_effect(null_result, alpha)))
    detections = []
    for source, noise in rng.normal(size=(80, 2, N_SAMPLES)):
        target = weight * np.roll(source, 2) + noise
        result = scan_lags(source, target, LAGS, n_surrogates=299, rng=rng)
        detections.append(result.predicts(alpha))
    assert np.mean(detections) == pytest.approx(POWER, abs=0.12)


def test_min_detectable_effect_is_larger_for_a_larger_table(rng):
    results = (scan_lags(*rng.integers(k, size=(2, 2000)), LAGS, rng=rng) for k in (2, 5))
    small_table, large_table = (compute_min_detectable_effect(result, 0.05) for result in results)
    assert large_table > 2 * small_table


def test_min_detectable_effect_is_infinite_for_very_few_observations(rng):
    result = scan_lags(*rng.normal(size=(2, 35)), LAGS, rng=rng)
    assert compute_min_detectable_effect(result, 1e-6) == np.inf
