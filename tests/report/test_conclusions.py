"""The text of the report for files with a known coupling."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

# The false positive rate is 5% at p ≤ 0.05, but negligible at this p-value.
SMALL_PVALUE = "p <\N{NO-BREAK SPACE}0.0001"


@pytest.fixture
def simulate_pair(rng):
    def simulate_pair(n=600, lag=2):
        x, noise = rng.normal(size=(2, n))
        return {"x": x, "y": np.roll(x, lag) + noise}

    return simulate_pair


def test_conclusion_is_first_and_uses_the_time_unit_of_the_file(run_report, simulate_pair):
    times = pd.date_range("2020-01-01", periods=600, freq="30min")
    page_text = run_report({"time": times} | simulate_pair(lag=3))
    assert page_text.startswith("Does x predict y?Conclusionx predicts y, 90 minutes ahead.")
    assert page_text.count(SMALL_PVALUE) == 1
    assert "two tests" in page_text
    assert "edge of the scan" not in page_text
    assert "related within one step" not in page_text


@pytest.mark.parametrize(("option", "advice"), [("--max-lag", "raise"), ("--min_lag", "lower")])
def test_best_lag_at_the_scan_boundary_is_flagged(run_report, simulate_pair, option, advice):
    assert f"it: {advice} m" in run_report(simulate_pair(lag=4), option, "4")


def test_lag_zero_dependence_is_not_reported_as_a_link(run_report, simulate_pair):
    page_text = run_report(simulate_pair(lag=0))
    assert "related within one step" in page_text
    assert SMALL_PVALUE not in page_text


@pytest.mark.parametrize("ignore_time", [False, True])
def test_weekends_are_not_counted_as_missing(run_report, simulate_pair, ignore_time):
    table = pd.DataFrame({"date": pd.bdate_range("2020-01-06", periods=600)} | simulate_pair(lag=1))
    table.loc[[10, 20, 30], "x"] = np.nan
    options = ["--time", "none"] if ignore_time else []
    page_text = run_report(table[::-1], *options)
    assert "x predicts y, 1 " in page_text
    assert "x|597|3|measured values|y|600|0|" in page_text
    assert ("weekends.Those count as time" in page_text) != ignore_time


def test_lagged_copy_is_detected_despite_seasonal_gaps(run_report, rng):
    days = pd.date_range("2000-01-01", "2009-12-31")
    x = rng.normal(size=len(days))
    table = pd.DataFrame({"date": days, "x": x, "y": np.roll(x, 2)})
    assert "x predicts y, 2 days ahead." in run_report(table[days.month.isin([6, 7, 8])])


def test_shared_trial_means_are_not_reported_as_a_link(run_report, rng):
    subject = np.arange(20).repeat(100)
    x, y = 3 * rng.normal(size=20)[subject] + rng.normal(size=(2, 2000))
    page_text = run_report({"subject": subject, "x": x, "y": y}, "--trial", "subject")
    assert "in 20 trials" in page_text
    assert SMALL_PVALUE not in page_text


def test_given_covers_all_lags_unless_given_lag_is_set(run_report, rng):
    z, a, b = rng.normal(size=(3, 800))
    columns = {"x": np.roll(z, 2) + a, "y": np.roll(z, 5) + b, "z": z}
    page_text = run_report(columns, "--given", "z")
    assert SMALL_PVALUE not in page_text
    assert "the last 110 steps of z" in page_text
    assert "x predicts y, 3 steps ahead" in run_report(columns, "--given", "z", "--given-lag", "1")


def test_gaussian_link_is_reported_with_correlation_and_sign(run_report, rng):
    x, noise = rng.normal(size=(2, 5000))
    page_text = run_report({"x": x, "y": np.sqrt(1 - 0.9**2) * noise - 0.9 * np.roll(x, 2)})
    assert "a correlation of 0.90 carries. y falls when x rises." in page_text
    assert "That is a strong effect" in page_text
    assert "A nat is" in page_text


def test_integer_codes_are_typed_as_in_the_library(run_report, rng):
    x, noise = rng.integers(12, size=(2, 1000))
    y = np.where(rng.random(1000) < 0.5, rng.permutation(12)[np.roll(x, 2)], noise)
    page_text = run_report({"x": x, "y": y}, "--max-lag", "3")
    assert "x predicts y, 2 steps ahead" in page_text
    assert "x|1,000|0|12 labels|y|1,000|0|12 labels" in page_text


def test_counts_are_continuous_and_few_labels_are_categorical(run_report, rng):
    activity = rng.integers(3, size=600)
    counts = rng.poisson(20 + 6 * (np.roll(activity, 2) == 1))
    for x in activity, np.array(["rest", "walk", "run"])[activity]:
        page_text = run_report({"x": x, "y": counts})
        assert "x predicts y, 2 steps ahead" in page_text
        assert "x|600|0|3 labels|y|600|0|measured values" in page_text


@pytest.mark.parametrize(
    ("options", "expected_type"),
    [
        ("--symboliser quantile --n-bins 3", "3 bins of equal share"),
        ("--symboliser uniform", "4 bins of equal width"),
        ("--symboliser ordinal --order 2", "patterns of order 2"),
        ("--target-history 2 --source-history 2 --n-bins 2", "measured values"),
    ],
)
def test_link_is_detected_with_each_symboliser_and_longer_histories(
    run_report, simulate_pair, options, expected_type
):
    page_text = run_report(simulate_pair(), *options.split())
    assert "Conclusionx predicts y" in page_text
    assert f"x|600|0|{expected_type}" in page_text


def test_min_detectable_effect_depends_on_gaps(run_report, rng):
    x, y = rng.normal(size=(2, 2500))
    page_text = run_report({"x": x, "y": y})
    assert "Yes: a weak link" in page_text
    assert re.search(r"would show(\|0\.003\d? nats \(very weak\)){2}", page_text)
    # The same number of values per series, but only 200 complete observations.
    staggered = np.full((2, 4800), np.nan)
    staggered[0, :2500], staggered[1, -2500:] = x, y
    page_text = run_report(dict(zip("xy", staggered)))
    assert "Not for every weak link." in page_text
    assert re.search(r"this recording would show is 0\.04\d? nats \(weak\)", page_text)


def test_stronger_direction_is_first_and_a_noise_artefact_is_not_highlighted(run_report, rng):
    driver = lfilter([1], [1, -0.9], rng.normal(size=2000))
    response = lfilter([0, 0.8], [1, -0.5], driver) + lfilter([1], [1, -0.5], rng.normal(size=2000))
    page_text = run_report({"x": response, "y": driver + 1.5 * rng.normal(size=2000)})
    assert "Conclusiony predicts x, 1 step ahead." in page_text
    assert float(re.search(r"from y to x is ([\d.]+) times the reverse\.", page_text)[1]) > 4
    assert "x seems to predict y, but noise in y could explain that." in page_text
    assert Path("my-report.html").read_text("utf-8").count('"finding found"') == 1


@pytest.mark.parametrize(("reverse_weight", "is_overlapping"), [(0.5, True), (0.15, False)])
def test_two_way_link_passes_the_time_reversed_test(
    run_report, rng, reverse_weight, is_overlapping
):
    x, y = rng.normal(size=(2, 2000))
    for t in range(1, 2000):
        x[t] += 0.4 * x[t - 1] + reverse_weight * y[t - 1]
        y[t] += 0.4 * y[t - 1] + 0.5 * x[t - 1]
    page_text = run_report({"x": x, "y": y})
    assert "passes a time-reversed test" in page_text
    assert ("their intervals overlap" in page_text) == is_overlapping
    assert Path("my-report.html").read_text("utf-8").count('"finding found"') == 2


def test_nonlinear_link_has_no_sign_and_no_time_reversed_test(run_report, rng):
    x, y = rng.normal(size=(2, 1500))
    for t in range(1, 1500):
        x[t] += 0.4 * abs(y[t - 1])
        y[t] += 0.8 * x[t - 1] - 0.4
    page_text = run_report({"x": x, "y": y})
    assert "y predicts x, 1 step ahead." in page_text
    assert "no overall rise or fall of x with y." in page_text
    assert "That was not tested" in page_text


def test_seasonal_period_uses_the_time_unit_of_the_file(run_report, rng):
    x, y = rng.normal(size=(2, 600)) + 2 * np.sin(2 * np.pi * np.arange(600) / 48)
    page_text = run_report(
        {"time": pd.date_range("2020", periods=600, freq="30min"), "x": x, "y": y}
    )
    assert re.search(r"the past of y itself.* cycles? of about 1[34]\d\d", page_text)
    assert SMALL_PVALUE not in page_text


def test_column_name_is_not_parsed_as_a_conditioning_term(run_report, simulate_pair, rng):
    name = "season of period z"
    columns = simulate_pair() | {name: rng.normal(size=600)}
    page_text = run_report(columns, "--given", name, "--given-lag", "2")
    assert f"the past of y itself and {name} at lag 2." in page_text
    assert "cycle" not in page_text


def test_short_file_is_reported_as_inconclusive(run_report, rng):
    page_text = run_report(dict(zip("xy", rng.normal(size=(2, 40)))))
    assert re.search(r"would show\|0\.\d+ nats \(strong\)", page_text)
    assert "These data cannot tell whether" in page_text
    assert "do not show" not in page_text


def test_network_contains_only_direct_links(run_report, rng):
    a, b, c, d = rng.normal(size=(4, 800))
    b += np.roll(a, 1)
    c += np.roll(b, 2)
    page_text = run_report(
        {"a": a, "b": b, "c": c, "d": d}, "--columns", "a,b", "--columns", "c, d"
    )
    assert page_text.count("<\N{NO-BREAK SPACE}0.0001") == 2
    assert "a predicts b, 1 step ahead." in page_text
    assert "b predicts c, 2 steps ahead." in page_text
    assert page_text.count("→") == 12
    assert "The 5% covers nothing else." in page_text
    assert "b rises when a rises." in page_text


def test_empty_network_lists_same_step_pairs_and_its_min_detectable_effect(run_report, rng):
    a, b, c = rng.normal(size=(3, 500))
    page_text = run_report({"a": a, "b": a + b, "c": c}, "--columns", "all")
    conclusion = page_text.split("The evidence")[0]
    assert "no link and 1 same-step pair among the 3 series." in conclusion
    assert "can tell:a with b" in conclusion
    assert re.search(r"would show as a sole link is 0\.02\d? nats \(weak\)", conclusion)


def test_network_lists_ambiguous_pairs(run_report, rng):
    a, b, flips_a, flips_b = rng.random((4, 1000)) < [[0.5], [0.5], [0.2], [0.2]]
    for t in range(1, 1000):
        a[t], b[t] = b[t - 1] ^ flips_a[t], a[t - 1] ^ flips_b[t]
    page_text = run_report({"a": a * 1, "b": b * 1}, "--columns", "a,b", "--max-lag", "1")
    assert "no link and 1 ambiguous pair" in page_text
    assert "may be both ways:a with b" in page_text


@pytest.mark.parametrize("options", ["x,y --given z", "all --given Z", "all --given 1"])
def test_network_is_conditioned_on_given_columns(run_report, rng, options):
    z, a, b = rng.normal(size=(3, 800))
    columns = {"z": z, "x": np.roll(z, 2) + a, "y": np.roll(z, 5) + b}
    page_text = run_report(columns, "--columns", *options.split())
    assert "among the 2 series" in page_text
    assert "z|800|0|measured values" in page_text
    assert "<\N{NO-BREAK SPACE}0.0001" not in page_text
    page_text = run_report(columns, "--columns", *options.split(), "--given-lag", "1")
    assert "x predicts y, 3 steps ahead" in page_text


def test_all_columns_excludes_time_and_lists_untestable_columns(run_report, simulate_pair):
    columns = {"date": pd.date_range("2020", periods=600), "station": "A"} | simulate_pair()
    page_text = run_report(columns, "--columns", "all")
    assert "x predicts y, 2 days ahead" in page_text
    assert "among the 2 series" in page_text
    assert "Left out, as not testable: station." in page_text
    assert "'station' must have at least 2 distinct values" in page_text
