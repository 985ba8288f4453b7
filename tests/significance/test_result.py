"""The invariants of every test's result."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import telib
from telib.book.synthetic_scenarios import simulate_noisy_copy


@pytest.fixture(params=["matched", "shift", "shuffle"])
def null(request):
    return request.param


@pytest.mark.parametrize("is_continuous", [False, True])
def test_the_attributes_agree_with_each_other(rng, null, is_continuous):
    n_significant = 0
    for _ in range(40):
        pair = np.array(simulate_noisy_copy(600, rng, share=0.13))
        pair = pair + is_continuous * rng.normal(scale=0.1, size=pair.shape)
        result = telib.scan_lags(*pair, [2, 1], null=null, n_surrogates=199, rng=rng)
        significant, (low, high) = result.pvalue <= 0.05, result.interval
        assert (result.statistic > result.threshold()) == significant == (low > 0)
        assert low <= result.effective <= high
        assert result.profile[result.lags == result.best_lag] == result.statistic
        assert result.profile.max() == result.statistic
        n_significant += significant
    assert 4 < n_significant < 36


def test_the_base_scales_every_attribute(rng, null):
    pair = simulate_noisy_copy(800, rng, share=0.3)
    nats, bits = (telib.scan_lags(*pair, [1, 2], null=null, base=b, rng=0) for b in (np.e, 2))
    for name in "statistic", "effective", "profile", "null_distribution", "interval":
        np.testing.assert_allclose(np.multiply(getattr(bits, name), np.log(2)), getattr(nats, name))
    assert bits.threshold(0.01) * np.log(2) == pytest.approx(nats.threshold(0.01))
    assert bits.pvalue == nats.pvalue


def test_the_sentence_says_what_was_tested(rng, null):
    rain, flow = simulate_noisy_copy(1000, rng, lag=2, share=0.9)
    given = [(pd.Series(rng.integers(2, size=1000), name="frost"), 3)]
    rain = pd.Series(rain, name="rain")
    result = telib.surrogate_test(rain, flow, lag=2, given=given, null=null, base=2, rng=0)
    words = "rain → target", "lag 2", "bits", null, "own past, frost at lag 3", "rises with"
    words += ("Taken as categorical: rain, target, frost",)
    for part in *words, f"{result.n_observations} observations":
        assert part in repr(pickle.loads(pickle.dumps(result)))


def test_a_lag_without_windows_is_skipped_and_named(rng, null):
    office = np.arange(4800) % 24 < 8
    pair = [
        np.where(office, series, np.nan)
        for series in simulate_noisy_copy(4800, rng, lag=3, share=0.6)
    ]
    result = telib.scan_lags(*pair, range(1, 11), null=null, n_surrogates=99, rng=0)
    assert (result.best_lag, result.skipped_lags, len(result.profile)) == (3, (8, 9, 10), 7)
    assert "no window: lag 8, 9, 10" in repr(result)
    with pytest.raises(ValueError, match="every window touches a gap"):
        telib.surrogate_test(*pair, lag=9, null=null)


def test_symbols_that_cannot_tell_the_direction_say_so(null):
    x, y = telib.models.coupled_arma(20_000, coupling=0.7, delay=1, rho=0.9, rng=0)
    x, y = telib.quantile_bins(x, 3), telib.quantile_bins(y, 3)
    forward, reverse = (telib.surrogate_test(*p, null=null, rng=0) for p in ((x, y), (y, x)))
    assert forward.predicts()
    assert reverse.pvalue <= 0.05
    assert not reverse.predicts()
    assert "the direction cannot be told from these symbols" in repr(reverse)


def test_contemporaneous_dependence_is_reported(rng, null):
    source, noise = rng.normal(size=(2, 1000))
    assert telib.surrogate_test(source, source + noise, null=null, rng=0).same_step
    assert not telib.surrogate_test(source, np.roll(source, 1) + noise, null=null, rng=0).same_step


def test_the_sign_needs_an_order_and_a_link(rng, null):
    source, target = simulate_noisy_copy(1000, rng, share=0.6, n_states=3)
    pairs = [
        (source, target),
        (-source, target),
        (source.astype(str), target),
        (source, source[::-1]),
    ]
    signs = [telib.surrogate_test(*pair, null=null, rng=0).sign for pair in pairs]
    assert signs == [1, -1, 0, 0]


def test_the_extended_tail_agrees_with_the_threshold(rng):
    pair = simulate_noisy_copy(1000, rng, share=0.1)
    result = telib.surrogate_test(*pair, rng=0)
    assert result.smallest_pvalue < result.pvalue < 0.001
    assert result.threshold(result.pvalue) == pytest.approx(result.statistic)
    assert result.threshold(result.smallest_pvalue / 2) == np.inf
    assert telib.surrogate_test(*pair, n_surrogates=999, rng=0).pvalue == 0.001


@pytest.mark.parametrize(
    "options",
    [{"null": "wrap"}, {"n_surrogates": 0}, {"n_surrogates": 10**7}, {"base": 1}, {"n_bins": 1}],
)
def test_bad_options_are_named(rng, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        telib.surrogate_test(*simulate_noisy_copy(100, rng), **options)


def test_symbols_that_drive_each_other_alike_have_no_direction():
    def scan_spins(rng):
        a, _, g = telib.models.ising(25, 2.0, 100_000, totals=False, rng=rng).spins[0]
        return telib.scan_lags(g, a, range(1, 21), null="shuffle", n_surrogates=199, rng=rng)

    results = telib.repeat(scan_spins, 16, rng=0)
    assert all(result.pvalue <= 0.05 for result in results)
    assert sum(result.predicts() for result in results) <= 1


@pytest.mark.parametrize("null", ["matched", "shift", "shuffle"])
def test_dict_is_strict_json(rng, null):
    source = rng.integers(0, 2, 500)
    result = telib.scan_lags(source, np.roll(source, 2), [1, 2], null=null, n_surrogates=9, rng=0)
    exported = result.to_dict()
    assert json.loads(json.dumps(exported, allow_nan=False)) == exported
    assert (exported["best_lag"], exported["profile"]) == (2, result.profile.tolist())
    assert (result.threshold(), exported["threshold"]) == (np.inf, None)
