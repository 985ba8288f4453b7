from functools import partial

import numpy as np
import pytest
import reference_implementations
from scipy import stats

import telib
from telib.book.synthetic_scenarios import simulate_noisy_copy
from telib.significance._shuffling import draw_tables

NULL_NAMES = "shift", "shuffle"


@pytest.mark.parametrize(
    ("population", "n_successes", "n_draws"),
    [(2, 1, 1), (9, 8, 7), (50, 2, 47), (1000, 3, 500), (1000, 990, 30), (10**7, 4 * 10**6, 10**5)],
)
def test_drawn_cells_are_hypergeometric(rng, population, n_successes, n_draws):
    row_totals, column_totals = (
        np.array([n_draws, population - n_draws]),
        np.array([n_successes, population - n_successes]),
    )
    cells = np.sort(draw_tables(row_totals, column_totals, 200_000, rng)[:, 0, 0])
    values = np.unique(cells)
    empirical_cdf = np.searchsorted(cells, values, side="right") / len(cells)
    assert (
        abs(empirical_cdf - stats.hypergeom(population, n_successes, n_draws).cdf(values)).max()
        < 0.004
    )


# Covers _draw_by_permutation and _draw_by_cell.
@pytest.mark.parametrize("row_totals", [[1, 0, 3, 1, 2], [5, 0, 400, 1, 14]])
def test_drawn_tables_keep_both_margins(rng, row_totals):
    row_totals, column_totals = np.array(row_totals), np.array([0, 3, 2, sum(row_totals) - 5])
    tables = draw_tables(row_totals, column_totals, 500, rng)
    assert (tables.sum(axis=2) == row_totals).all()
    assert (tables.sum(axis=1) == column_totals).all()


@pytest.mark.parametrize("n_states", [2, 4, 20])  # by cell, by permutation, and sparse
def test_shuffle_null_matches_explicit_permutations(rng, n_states):
    source, target = (rng.random((2, 150)) ** 2 * n_states) // 1
    source[9] = np.nan
    result = telib.surrogate_test(source, target, null="shuffle", n_surrogates=3000, rng=1)
    expected = reference_implementations.compute_shuffled_transfer_entropy(
        source, target, 3000, rng
    )
    assert stats.ks_2samp(result.null_distribution.round(9), np.round(expected, 9)).pvalue > 0.001


@pytest.mark.parametrize(("n_states", "n_trials"), [(2, 1), (6, 1), (40, 1), (2, 3)])
def test_shift_null_matches_reference(rng, n_states, n_trials):
    source, target = rng.integers(0, n_states, (2, n_trials, 123))
    lags = [1, 3]
    radius = 25
    times = range(3 + radius, 123 - (radius - 1))

    def compute_max_information(shift):
        return max(
            reference_implementations.compute_information(
                [
                    (y[t], x[t - lag - shift], y[t - 1])
                    for x, y in zip(source, target)
                    for t in times
                ]
            )
            for lag in lags
        )

    result = telib.scan_lags(source, target, lags, null="shift", axis=1, rng=0)
    surrogates = [compute_max_information(shift) for shift in range(-radius, radius + 1) if shift]
    assert result.n_observations == n_trials * len(times)
    assert result.statistic == pytest.approx(compute_max_information(0))
    np.testing.assert_allclose(np.sort(result.null_distribution), sorted(surrogates), atol=1e-12)
    assert (
        result.pvalue == (1 + sum(x >= compute_max_information(0) - 1e-12 for x in surrogates)) / 51
    )


def test_shuffle_scan_maximises_each_surrogate_over_lags(rng):
    pair = rng.integers(0, 2, (2, 2000))
    options = {"null": "shuffle", "rng": 0}
    scan = telib.scan_lags(*pair, range(1, 11), n_surrogates=4000, **options)
    # The maximum of 10 chi-square variables with 2 degrees of freedom.
    assert 2 * 2000 * scan.threshold() == pytest.approx(stats.chi2(2).ppf(0.95**0.1), rel=0.06)
    assert 2 * 2000 * (scan.statistic - scan.effective) == pytest.approx(2, rel=0.06)


def test_shifts_with_more_observations_do_not_inflate_false_positives():
    def is_rejected(rng):
        source, target = rng.integers(3, size=(2, 1000)).astype(float)
        source[(rng.random(50) < 0.5).repeat(20)] = np.nan
        target[~np.isnan(source) & (rng.random(1000) < 0.6)] = np.nan
        return telib.surrogate_test(source, target, null="shift").pvalue <= 0.05

    assert np.mean(telib.repeat(is_rejected, 100, rng=0)) < 0.2


def test_shift_without_observations_does_not_count_as_a_tie(rng):
    is_summer = np.arange(3650) % 365 < 92
    pair = (
        np.where(is_summer, series, np.nan) for series in simulate_noisy_copy(3650, rng, share=1)
    )
    result = telib.surrogate_test(*pair, null="shift")
    assert result.pvalue == result.smallest_pvalue < 0.01


def test_shifts_aligned_with_a_link_do_not_inflate_the_null_mean(rng):
    source, target = simulate_noisy_copy(1000, rng, lag=2, share=0.2)
    target = np.where(rng.random(1000) < 0.5, np.roll(source, -3), target)
    result = telib.surrogate_test(source, target, lag=2, null="shift")
    assert result.statistic - result.effective < 2 / result.n_observations


def test_autocorrelation_inflates_false_positives_of_shuffle_but_not_shift():
    def is_rejected(null, rng):
        pair = rng.normal(size=(2, 1000)).cumsum(axis=1)
        return telib.surrogate_test(*pair, null=null, n_surrogates=199, rng=rng).pvalue <= 0.05

    rates = [np.mean(telib.repeat(partial(is_rejected, null), 300, rng=0)) for null in NULL_NAMES]
    assert rates[0] <= 0.08 < 0.15 < rates[1]


def test_leading_and_trailing_nan_do_not_change_the_statistic(rng):
    pair = simulate_noisy_copy(400, rng)
    padded = (np.concatenate([np.full(3000, np.nan), x, np.full(50, np.nan)]) for x in pair)
    first, second = (telib.surrogate_test(*series, null="shift") for series in (pair, padded))
    assert first.statistic == second.statistic


def test_result_reports_when_series_length_limits_the_pvalue(rng):
    result = telib.scan_lags(*simulate_noisy_copy(100, rng, share=1), range(1, 11), null="shift")
    assert result.pvalue == result.smallest_pvalue > 0.05
    assert "too short for these lags" in repr(result)


@pytest.mark.parametrize("null", NULL_NAMES)
def test_continuous_values_are_binned_and_given_requires_a_lag(rng, null):
    source, target = rng.normal(size=(2, 300))
    binned = (telib.quantile_bins(series, 3) for series in (source, target))
    result = telib.surrogate_test(source, target, n_bins=3, null=null)
    assert result.statistic == telib.surrogate_test(*binned, null=null).statistic
    with pytest.raises(TypeError, match=r"\(series, lag\) pairs"):
        telib.surrogate_test(source, target, given=[source], null=null)
