import numpy as np
import pytest

from telib.book.paper1 import peaks
from telib.book.paper1.temperatures import T_C, T
from telib.book.utilities.claims import ClaimEvaluator

CROSSOVERS = {10: 2.07, 25: 2.23, 50: 2.27, 100: 2.29}
compute_verdict = ClaimEvaluator(is_full_size=True).compute_verdict


def generate_peak_curves(position, rng):
    return np.exp(-(((T - position) / 0.08) ** 2)) * rng.normal(1, 0.02, (8, len(T)))


def generate_results(rng, get_te_peak):
    return {
        L: {"χ": generate_peak_curves(t, rng), "TE": generate_peak_curves(get_te_peak(t), rng)}
        for L, t in CROSSOVERS.items()
    }


def test_peak_near_each_crossover_is_reproduced(rng):
    results = generate_results(rng, lambda crossover: crossover + 0.02)
    assert compute_verdict(peaks.check_peaks_at_crossover(results, "TE")) == "reproduced"


@pytest.mark.parametrize("fixed_position", [2.07, 2.15, 2.18, 2.21, T_C])
def test_size_independent_peak_is_only_partly_reproduced(rng, fixed_position):
    results = generate_results(rng, lambda _: fixed_position)
    assert compute_verdict(peaks.check_peaks_at_crossover(results, "TE")) == "partly reproduced"


def test_curve_with_high_endpoint_fails_the_peak_check(rng):
    results = generate_results(rng, lambda crossover: crossover)
    for result in results.values():
        result["TE"][:, T > 3] += 0.8
    peak_check, offset_check = peaks.check_peaks_at_crossover(results, "TE")
    assert (peak_check.n_failed, offset_check.n_met) == (4, 4)


def test_peak_check_uses_the_mean_curve_not_individual_runs(rng):
    results = {10: {"χ": generate_peak_curves(2.1, rng), "TE": generate_peak_curves(2.1, rng)}}
    results[10]["TE"][range(8), range(25, 33)] = 1.5  # each run has a different argmax
    assert compute_verdict(peaks.check_peaks_at_crossover(results, "TE")) == "reproduced"


def test_crossovers_must_converge_to_the_critical_temperature(rng):
    results = generate_results(rng, lambda _: 2.1)
    assert compute_verdict(peaks.check_crossovers(results)) == "reproduced"
    assert compute_verdict(peaks.check_crossovers(results, "TE")) == "partly reproduced"


def test_flat_peak_is_located_at_its_midpoint():
    curve = np.where((T > 2.09) & (T < 2.31), 1.0, 0.0)
    assert peaks.locate_peak(curve) == pytest.approx(2.2)
