"""The default test's level and power. book/calibration.ipynb measures them on many more runs."""

import numpy as np
import pandas as pd
import pytest

import telib
from telib.book.synthetic_scenarios import (
    WITH_LINK,
    WITHOUT_LINK,
    compute_granger_pvalue,
    filter_autoregressive,
    simulate_noisy_copy,
    simulate_response,
)

LAGS = range(1, 11)


def measure_rejection_rate(simulate, n, n_runs, seed=0):
    def is_detected(rng):
        source, target, *given = simulate(n, rng)
        options = {"axis": -1, "n_surrogates": 99, "rng": rng}
        return telib.scan_lags(source, target, LAGS, given=given, **options).predicts()

    return np.mean(telib.repeat(is_detected, n_runs, rng=seed))


def simulate_nonlinear_driver(n, rng):
    driver = filter_autoregressive(rng.normal(size=n), 0.8)
    return *(
        simulate_response(np.cos(driver), rng, lag=k, weight=3, memory=0) for k in (1, 4)
    ), driver


def simulate_driver_with_gaps(n, rng):
    driver = rng.normal(size=n)
    pair = (simulate_response(driver, rng, lag=lag, weight=2, memory=0) for lag in (1, 4))
    return *pair, np.where(rng.random(n) < 0.3, np.nan, driver)


def simulate_subjects(n, rng):
    return rng.normal(size=(2, n // 8, 16)) + 2 * rng.normal(size=(n // 8, 1))


def simulate_smooth_reverse(n, rng):
    source = filter_autoregressive(rng.normal(size=n), 1.9, -0.92)
    return simulate_response(source, rng, lag=1, weight=1, memory=0.5), source


def simulate_distant_driver(n, rng):
    driver = filter_autoregressive(rng.normal(size=n), 0.5)
    return *(
        simulate_response(driver, rng, lag=lag, weight=2, memory=0) for lag in (97, 100)
    ), driver


def simulate_weak_driver(n, rng):
    driver = rng.normal(size=n)
    total = np.convolve(driver, np.ones(10))[:n]
    source = simulate_response(driver, rng, lag=1, weight=3, memory=0)
    return source, simulate_response(total, rng, lag=3, weight=0.1, memory=0.5), driver


def simulate_many_level_driver(n, rng):
    levels = rng.integers(40, size=n)
    effect = rng.normal(size=40)[levels]
    return *(simulate_response(effect, rng, lag=lag, weight=2, memory=0) for lag in (1, 4)), levels


def simulate_categorical_fork(n, rng):
    driver, *noise = rng.integers(12, size=(3, n))
    copies = (np.where(rng.random(n) < 0.7, np.roll(driver, 2 * k + 1), noise[k]) for k in (0, 1))
    return *copies, driver


def simulate_filled_outages(n, rng):
    frame = pd.DataFrame(filter_autoregressive(rng.normal(size=(2, n)), 0.7).T)
    frame[np.arange(n) % 100 >= 70] = np.nan
    return frame.ffill().to_numpy().T


def simulate_fill_value(n, rng):
    target = filter_autoregressive(rng.normal(size=n), 0.7)
    source = simulate_response(target, rng, lag=2, weight=0.8, memory=0.7)
    target[n // 2] = 1e36
    return source, target


def simulate_filtered_noise(n, rng):
    return [np.convolve(rng.normal(size=n + 30), np.hanning(31), "valid") for _ in range(2)]


def simulate_smooth_reverse_with_gaps(n, rng):
    target = filter_autoregressive(rng.normal(size=n), 1.5, -0.3, -0.25)
    source = simulate_response(target, rng, lag=1, weight=0.5, memory=0.5)
    return source, np.where(rng.random(n) < 0.1, np.nan, target)


MORE_WITHOUT_LINK = {
    "smooth reverse with gaps": simulate_smooth_reverse_with_gaps,
    "distant driver": simulate_distant_driver,
    "weak driver": simulate_weak_driver,
    "many-level driver": simulate_many_level_driver,
    "categorical fork": simulate_categorical_fork,
    "filled outages": simulate_filled_outages,
    "fill value": simulate_fill_value,
    "filtered noise": simulate_filtered_noise,
    "binned random walks": lambda n, rng: telib.quantile_bins(rng.normal(size=(2, n)).cumsum(1), 4),
    "curved driver": simulate_nonlinear_driver,
    "patchy driver": simulate_driver_with_gaps,
    "subjects": simulate_subjects,
    "smooth reverse": simulate_smooth_reverse,
    "reverse of maps": lambda n, rng: telib.models.coupled_logistic(
        n, coupling=0.3, delay=1, rng=rng
    )[::-1],
    "seasonal spikes": lambda n, rng: rng.random((2, n)) < 0.2 + 0.19 * np.sin(np.arange(n) / 3),
    "shared trend": lambda n, rng: rng.normal(size=(2, n)) + np.linspace(0, 3, n) ** 2,
}


def test_false_positives_are_rare():
    """Over 1,600 pooled runs, a true rate of 10% is 4 standard errors above the bound."""
    kinds = WITHOUT_LINK | MORE_WITHOUT_LINK
    rates = {
        kind: measure_rejection_rate(simulate, 800, 60, seed)
        for seed, (kind, simulate) in enumerate(kinds.items())
    }
    assert np.mean(list(rates.values())) <= 0.07
    assert {kind: rate for kind, rate in rates.items() if rate > 0.15} == {}


@pytest.mark.parametrize("kind", WITH_LINK)
def test_links_are_found(kind):
    assert measure_rejection_rate(WITH_LINK[kind], 1200, 20) >= 0.9


def test_a_weak_link_into_a_smooth_target_is_found():
    def simulate_smooth_target(n, rng):
        source = rng.normal(size=n)
        return source, simulate_response(source, rng, lag=3, weight=0.3, memory=0.97)

    assert measure_rejection_rate(simulate_smooth_target, 300, 100) >= 0.9


@pytest.mark.parametrize("as_labels", [False, True])
def test_autocorrelated_residuals_keep_the_level(as_labels):
    def is_rejected(rng):
        pair = filter_autoregressive(rng.normal(size=(2, 2000)), 0.8)
        if as_labels:
            pair = telib.quantile_bins(pair, 3).astype(str)
        return telib.surrogate_test(*pair, target_history=0, n_surrogates=99, rng=rng).predicts()

    assert np.mean(telib.repeat(is_rejected, 300, rng=0)) <= 0.1


def test_for_symbols_without_memory_it_measures_the_transfer_entropy(rng):
    pair = simulate_noisy_copy(5000, rng, share=0.4, n_states=3)
    result = telib.scan_lags(*pair, [1, 2], rng=0)
    np.testing.assert_allclose(
        result.profile, telib.lag_profile(*pair, [1, 2]), rtol=0.02, atol=1e-3
    )
    assert result.accounted_for == ("own past",)


def test_the_interval_holds_the_exact_value():
    model = {"n_states": 2, "n_enabling": 1, "causal_lag": 1}
    true = telib.exact.random_transition_te(1, **model, mu_target=0.3, mu_source=0.5)

    def compute_interval(rng):
        x, _, z = telib.models.random_transition(3000, **model, mu_x=0.3, mu_y=0, mu_z=0.5, rng=rng)
        return telib.surrogate_test(z, x, n_surrogates=99, rng=rng).interval

    low, high = np.transpose(telib.repeat(compute_interval, 100, rng=0))
    assert np.mean((low < true) & (true < high)) >= 0.9
    assert np.mean(high - low) < 0.3 * true


def test_the_sentence_names_the_season_and_the_given_series(rng):
    source, noise, temperature = rng.normal(size=(3, 1200))
    target = np.roll(source, 2) + noise + 2 * np.sin(np.arange(1200) * np.pi / 6)
    given = [pd.Series(temperature, name="temperature")]
    result = telib.scan_lags(source, target, LAGS, given=given, rng=0)
    assert "own past, season of period 12, temperature up to lag 110" in repr(result)
    assert (result.best_lag, result.pvalue, result.echo_lag) == (2, 1e-6, None)


CONVERSIONS = {
    "measured": lambda x: x,
    "tiny, far from 0": lambda x: 1 + 1e-9 * x,
    "vast": lambda x: 1e12 * x,
    "single precision": lambda x: x.astype(np.float32),
    "mostly zeros": lambda x: x.clip(0),
    "masked": lambda x: np.ma.masked_where(np.arange(len(x)) % 17 == 0, x),
    "list with None": lambda x: [None, *x[1:]],
    "nullable": lambda x: pd.Series(x, dtype="Float64").mask(np.arange(len(x)) % 19 == 0),
    "booleans": lambda x: x > 0,
    "words": lambda x: np.where(x > 0, "up", "down"),
}


@pytest.mark.parametrize("conversion", CONVERSIONS)
def test_either_series_may_be_of_any_kind(rng, conversion):
    source = rng.normal(size=600)
    target = simulate_response(source, rng, lag=3, weight=1, memory=0.3)
    for pair in (
        (CONVERSIONS[conversion](source), target),
        (source, CONVERSIONS[conversion](target)),
    ):
        result = telib.scan_lags(
            *pair, LAGS, given=[CONVERSIONS[conversion](rng.normal(size=600))], rng=0
        )
        assert (result.best_lag, result.predicts(0.001)) == (3, True)


@pytest.mark.parametrize("nuisance", ["trend", "variance"])
def test_a_slow_source_is_not_absorbed_by_the_targets_own_terms(nuisance):
    def simulate(n, rng):
        time, source = np.linspace(0, 1, n), filter_autoregressive(rng.normal(size=n), 0.95)
        noise = rng.normal(size=n) * (0.4 + 1.2 * time if nuisance == "variance" else 1)
        target = filter_autoregressive(0.12 * np.roll(source, 2) + noise, 0.5)
        return source, target + (10 * np.sin(3 * time) if nuisance == "trend" else 0)

    assert measure_rejection_rate(simulate, 600, 30) >= 0.8


def test_the_power_on_a_distributed_lag_is_near_grangers():
    def compare_tests(rng):
        pair = WITH_LINK["eight lags"](300, rng)
        is_found = telib.scan_lags(*pair, LAGS, n_surrogates=199, rng=rng).predicts()
        return is_found, compute_granger_pvalue(*pair, n_lags=10) <= 0.05

    ours, grangers = np.mean(telib.repeat(compare_tests, 300, rng=0), axis=0)
    assert grangers > 0.6
    assert ours > grangers - 0.15


@pytest.mark.parametrize("rho", [0.3, -0.6, 0.9, 0.99])
def test_a_gaussian_link_has_its_exact_size_and_sign(rng, rho):
    source = rng.normal(size=20_000)
    target = simulate_response(source, rng, lag=2, weight=rho / np.sqrt(1 - rho**2), memory=0.5)
    result, exact = telib.scan_lags(source, target, LAGS, rng=0), -np.log(1 - rho**2) / 2
    assert (result.statistic, result.effective) == pytest.approx((exact, exact), abs=0.02)
    assert result.interval == pytest.approx((exact, exact), abs=0.04)
    assert (result.sign, result.dependence, result.pvalue) == (np.sign(rho), "linear", 1e-6)


@pytest.mark.parametrize(
    ("kind", "dependence", "remark", "sign"),
    [
        ("eight lags", "distributed", "spread over several lags", 1),
        ("square", "nonlinear", "is nonlinear", 0),
        ("variance", "variance", "in the target's variance", 0),
        ("weaker of two ways", "linear", "falls with the source", -1),
    ],
)
def test_the_sentence_says_where_the_evidence_lies(rng, kind, dependence, remark, sign):
    result = telib.scan_lags(*WITH_LINK[kind](3000, rng), LAGS, rng=0)
    assert (result.dependence, result.sign) == (dependence, sign)
    assert remark in repr(result)


def test_accounted_for_states_the_limit_of_a_short_series(rng):
    source, target, driver = rng.normal(size=(3, 80))
    result = telib.scan_lags(source, target, LAGS, given=[driver, (driver, 45)], rng=0)
    assert result.accounted_for[-2:] == ("given[0] up to lag 40", "given[1] at lag 45")


def test_trial_effects_enter_only_if_the_data_have_them(rng):
    pair = filter_autoregressive(rng.normal(size=(2, 10, 40)), 0.8)
    response, means = 5 * np.exp(-np.arange(40) / 5), 8 * rng.normal(size=(10, 1))
    plain, evoked = (telib.scan_lags(*p, [1], axis=1, rng=0) for p in (pair, pair + response))
    assert plain.accounted_for == ("own past",)
    assert "time within the trial" in evoked.accounted_for
    # Recursive residuals cost the first sample of each trial.
    with_means = telib.scan_lags(*pair + means, [1], axis=1, rng=0)
    assert (plain.n_observations, with_means.n_observations) == (390, 380)


def test_a_season_is_named_once_with_all_its_harmonics(rng):
    time = np.arange(4000)
    season = 4 * (time % 100 < 5) * (1 + 0.5 * np.sin(time / 500))
    result = telib.scan_lags(*rng.normal(size=(2, 4000)) + season, LAGS, rng=0)
    assert len([name for name in result.accounted_for if "season" in name]) in (1, 2)


def test_a_long_scan_finds_a_link_in_its_last_block(rng):
    source = rng.normal(size=1000)
    target = simulate_response(source, rng, lag=95, weight=0.4, memory=0.5)
    result = telib.scan_lags(source, target, range(1, 101), rng=0)
    assert (result.best_lag, result.predicts(1e-4), len(result.profile)) == (95, True, 100)


def test_the_options_keep_their_meaning(rng):
    source, key = rng.integers(2, size=(2, 2000))

    def is_detected(target, **options):
        return telib.surrogate_test(source, target, rng=0, **options).predicts(0.001)

    encrypted = np.roll(source, 1) ^ np.roll(key, 4)
    assert [is_detected(encrypted, given=given) for given in ([(key, 4)], [(key, 3)])] == [
        True,
        False,
    ]
    parity = np.roll(source, 1) ^ np.roll(source, 2)
    assert [is_detected(parity, source_history=k) for k in (2, 1)] == [True, False]
    every_other = np.roll(source, 1).reshape(-1, 2).cumsum(axis=0).ravel() % 2
    assert is_detected(every_other, target_history=2)
    assert is_detected(every_other, target_lag=2)
    assert not is_detected(every_other)
    assert not is_detected(np.roll(source, 1), given=[source])


@pytest.mark.parametrize(
    "options", [{"target_history": 64}, {"source_history": 40}, {"n_bins": 100}, {"lag": 250}]
)
@pytest.mark.parametrize("is_continuous", [False, True])
def test_large_options_run_and_find_nothing_in_noise(rng, options, is_continuous):
    pair = rng.normal(size=(2, 400)) if is_continuous else rng.integers(37, size=(2, 400))
    assert not telib.surrogate_test(*pair, n_surrogates=99, rng=0, **options).predicts(0.01)


def test_a_link_is_found_among_many_states(rng):
    pair = simulate_noisy_copy(4000, rng, share=0.5, lag=2, n_states=60)
    result = telib.scan_lags(*pair, [1, 2], n_surrogates=39, rng=0)
    assert (result.best_lag, result.predicts(), result.undersampled) == (2, True, True)


def test_a_sparse_table_with_gaps_gives_the_plain_measure(rng):
    source, target = np.array(simulate_noisy_copy(3000, rng, share=0.5, n_states=90), float)
    source[::7] = np.nan
    result = telib.surrogate_test(source, target, n_surrogates=9, rng=0)
    assert result.statistic == pytest.approx(telib.transfer_entropy(source, target))


@pytest.mark.parametrize("null", ["matched", "shuffle"])
def test_a_source_that_never_repeats_ties_with_every_surrogate(rng, null):
    pair = pd.Categorical(np.arange(20_000)), rng.integers(300, size=20_000)
    assert telib.surrogate_test(*pair, null=null, n_surrogates=19, rng=0).pvalue == 1


@pytest.mark.parametrize("flat", [np.zeros(200), np.full(200, 0.5), np.sin(np.arange(200))])
def test_a_deterministic_series_is_neither_source_nor_target(rng, flat):
    noise = rng.normal(size=200)
    assert telib.scan_lags(noise, flat, LAGS, rng=0).pvalue == 1
    assert not telib.scan_lags(flat, noise, LAGS, given=[flat], rng=0).predicts()


def test_bad_input_is_named(rng):
    series = rng.normal(size=100)
    with pytest.raises(ValueError, match="target holds inf"):
        telib.surrogate_test(series, np.append(series[1:], np.inf))
    with pytest.raises(TypeError, match="given must be a list"):
        telib.surrogate_test(series, series, given=series)
    with pytest.raises(ValueError, match=r"source and given\[0\] must have the same length"):
        telib.surrogate_test(series, series, given=[series[1:]])
    with pytest.raises(ValueError, match="all 100 values are missing"):
        telib.surrogate_test(series, np.full(100, np.nan))
    with pytest.raises(ValueError, match="up to 10,000,000 samples of 2 series"):
        telib.surrogate_test(*np.zeros((2, 2 * 10**7), np.int8))


def test_a_gap_is_never_filled_from_the_future():
    def simulate_periodic_gaps(n, rng):
        source = rng.normal(size=n)
        pair = source, simulate_response(source, rng, lag=1, weight=0.3, memory=0)
        return np.where(np.arange(n) % 4 < 3, pair, np.nan)

    def count_windows(rng):
        return telib.surrogate_test(
            *simulate_periodic_gaps(2000, rng), n_surrogates=19, rng=rng
        ).n_observations

    assert np.mean(telib.repeat(count_windows, 30, rng=0)) > 950
