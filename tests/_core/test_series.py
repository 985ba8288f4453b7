"""Containers and time indexes that ``np.asarray`` mishandles, in each function of series."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import telib

LAGGED_FUNCTIONS = {
    "transfer_entropy": lambda x, **options: telib.transfer_entropy(x, x, lag=2, **options),
    "local": lambda x, **options: telib.local_transfer_entropy(x, x, lag=2, **options),
    "profile": lambda x, **options: telib.lag_profile(x, x, [2, 3], **options),
    "given": lambda x, **options: telib.entropy(x, given=[(x, 1)], **options),
    "rate_of_change": telib.rate_of_change,
    "ordinal_patterns": telib.ordinal_patterns,
}
UNLAGGED_FUNCTIONS = {
    "entropy": telib.entropy,
    "mutual_information": lambda x, **options: telib.mutual_information(x, x, **options),
    "quantile_bins": lambda x, **options: telib.quantile_bins(x, 4),
    "uniform_bins": lambda x, **options: telib.uniform_bins(x, 4),
}


def parametrize_cases(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


@parametrize_cases("function", LAGGED_FUNCTIONS | UNLAGGED_FUNCTIONS)
@pytest.mark.parametrize("dtype", [int, float])
def test_masks_are_preserved_in_a_list_of_trials(rng, function, dtype):
    values = rng.integers(0, 4, (3, 80)).astype(dtype)
    mask = rng.random((3, 80)) < 0.2
    mask[0] = False
    masked = np.ma.array(np.where(mask, -999, values), mask=mask)
    expected = function(np.where(mask, np.nan, values), axis=1)
    for trials in masked, list(masked), (values[0].tolist(), *masked[1:]), [*map(list, masked)]:
        np.testing.assert_allclose(function(trials, axis=1), expected)


MISSING_VALUE_CONTAINERS = {
    "list with NaN": lambda labels: [np.nan if x is None else x for x in labels],
    "list with None": list,
    "nullable": lambda labels: pd.Series(labels, dtype="Int64"),
    "nullable array": lambda labels: pd.array(labels, dtype="UInt64"),
    "categorical": lambda labels: pd.Series(labels, dtype="Int64").astype("category"),
    "masked": lambda labels: np.ma.masked_equal([x or 0 for x in labels], 0),
}


@parametrize_cases("function", LAGGED_FUNCTIONS | UNLAGGED_FUNCTIONS)
@parametrize_cases("container", MISSING_VALUE_CONTAINERS)
def test_large_integers_stay_distinct_with_a_missing_value(rng, function, container):
    small = rng.integers(0, 4, 60).tolist()
    large = container([None] + [2**60 + x for x in small])
    np.testing.assert_allclose(function(large), function([np.nan, *small]))


@parametrize_cases("function", LAGGED_FUNCTIONS | UNLAGGED_FUNCTIONS)
def test_large_integers_stay_distinct_with_a_float_trial(rng, function):
    small = rng.integers(0, 4, 60)
    all_missing = np.full(60, np.nan)
    expected = function([small, all_missing], axis=1)
    frame = pd.DataFrame({"a": 2**60 + small, "b": all_missing})
    np.testing.assert_allclose(function([2**60 + small, all_missing], axis=1), expected)
    np.testing.assert_allclose(np.transpose(function(frame, axis=0)), expected)
    np.testing.assert_allclose(function(2**60 + small), function(small))


DAYS = pd.date_range("2021-03-01", periods=60)
TIME_INDEXES = {
    "timestamps": DAYS,
    "dates": pd.Index(DAYS.date),
    "datetime objects": DAYS.astype(object),
    "ISO text": DAYS.strftime("%Y-%m-%d"),
    "periods": DAYS.to_period("D"),
    "durations": DAYS - DAYS[0],
    "daylight saving time": pd.date_range("2021-03-01", periods=60, tz="Europe/Berlin"),
    "month starts": pd.date_range("2021", periods=60, freq="MS"),
    "mid-months": pd.date_range("2021", periods=60, freq="MS") + pd.Timedelta(days=14),
    "business days": pd.bdate_range("2021", periods=60),
    "business dates": pd.Index(pd.bdate_range("2021", periods=60).date),
    "business days in Berlin": pd.bdate_range("2021-03", periods=60, tz="Europe/Berlin"),
    "integers": pd.RangeIndex(60),
    "decades": pd.Index(np.arange(1400, 2000, 10, np.uint64)),
    "seconds": pd.Index(np.arange(60) / 250),
    "rounded to ms": pd.to_timedelta(np.arange(60) * 1000 // 256, "ms"),
}


@parametrize_cases("function", LAGGED_FUNCTIONS)
@parametrize_cases("times", TIME_INDEXES)
def test_time_index_must_be_increasing_and_evenly_spaced(rng, function, times):
    x = pd.Series(rng.integers(0, 3, 60), times[list(range(60))])
    np.testing.assert_array_equal(function(x), function(x.to_numpy()))
    with pytest.raises(ValueError, match=r"not increasing.*sort_index"):
        function(x.iloc[::-1])
    with pytest.raises(ValueError, match="not increasing"):
        function([x, x.iloc[::-1]], axis=1)
    with pytest.raises(ValueError, match=r"jumps from.*(asfreq|reindex).*to_numpy"):
        function(x.drop(x.index[7]))
    with pytest.raises(ValueError, match="repeats"):
        function(x.iloc[[0, *range(60)]])


@parametrize_cases("function", UNLAGGED_FUNCTIONS)
def test_uneven_time_index_is_accepted_without_a_lag(rng, function):
    x = pd.Series(rng.integers(0, 3, 59), DAYS.delete(7))
    np.testing.assert_array_equal(function(x), function(x.to_numpy()))


def test_custom_calendar_and_string_index_count_as_evenly_spaced():
    trading_days = pd.bdate_range("2021-03-01", periods=4, freq="C", holidays=["2021-03-03"])
    for index in trading_days, list("dcba"):
        assert telib.rate_of_change(pd.Series([0, 1, 0, 1], index)) == 1


@pytest.mark.parametrize("as_trials", [False, True])
def test_one_long_string_does_not_inflate_memory(as_trials):
    labels = ["a", "b"] * 10_000 + ["c" * 2000]
    series, axis = ([labels, labels], 1) if as_trials else (labels, None)
    expected = telib.entropy([label[0] for label in labels])
    tracemalloc.start()
    actual = telib.entropy(series, axis=axis)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert actual == pytest.approx(expected)
    assert peak_bytes < 200 * len(labels)


OVERSIZED_INPUTS = {
    "array": np.broadcast_to(np.float32(0), 10**11),
    "masked": np.ma.array(np.broadcast_to(0, 10**11)),
    "range": range(10**11),
    "trials": [np.zeros(10**6)] * 10**5,
}


@parametrize_cases("function", LAGGED_FUNCTIONS | UNLAGGED_FUNCTIONS)
@pytest.mark.parametrize("kind", OVERSIZED_INPUTS)
def test_oversized_input_is_rejected_before_copying(function, kind):
    with pytest.raises(ValueError, match="1,000,000,000 samples, not 100,000,000,000"):
        function(OVERSIZED_INPUTS[kind])
