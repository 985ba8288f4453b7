"""The time axis of each container. In each table, x drives y at lag 2."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

import telib

N_ROWS = 300
LAGS = range(1, 4)
DAYS = pd.date_range("2021-03-01", periods=N_ROWS)


@pytest.fixture
def frame(rng):
    x, noise = rng.normal(size=(2, N_ROWS))
    return pd.DataFrame({"x": x, "y": np.roll(x, 2) + noise})


def list_links(data, **options):
    result = telib.network(data, LAGS, n_surrogates=99, rng=0, **options)
    assert len(result.names) == 2
    return [link[:3] for link in result.links]


def parametrize_cases(name, cases):
    return pytest.mark.parametrize(name, cases.values(), ids=cases)


TABLES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "lazy polars": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "lists": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(index=False),
    "xarray": lambda frame: frame.to_xarray(),
}
TIME_COLUMNS = {
    "timestamps": DAYS,
    "dates": DAYS.date,
    "ISO text": DAYS.strftime("%Y-%m-%d"),
    "daylight saving time": pd.date_range("2021-03-27", periods=N_ROWS, freq="h", tz="CET"),
    "business days": pd.bdate_range("2021", periods=N_ROWS),
    "durations": DAYS - DAYS[0],
    "years": np.arange(1700, 1700 + N_ROWS),
    "seconds": np.arange(N_ROWS) / 250,
}


@parametrize_cases("convert", TABLES)
@parametrize_cases("times", TIME_COLUMNS)
def test_time_column_is_validated_and_not_tested(frame, convert, times):
    frame["when"] = times
    assert list_links(convert(frame)) == [("x", "y", 2)]
    with pytest.raises(ValueError, match="time column 'when' is not increasing"):
        list_links(convert(frame[::-1].reset_index(drop=True)))
    with pytest.raises(ValueError, match="time column 'when' is not evenly spaced: it jumps"):
        list_links(convert(frame.drop(7).reset_index(drop=True)))


def test_dates_take_precedence_over_row_numbers(frame, rng):
    z = pd.Series(rng.normal(size=N_ROWS))
    frame = frame.assign(date=DAYS, row=np.arange(N_ROWS)[::-1], z=z).set_axis(range(N_ROWS)[::-1])
    assert list_links(frame.drop(columns="z"), given=[frame["z"]]) == [("x", "y", 2)]
    with pytest.raises(ValueError, match=r"indexes of x and given\[0\] differ"):
        list_links(frame.drop(columns="z"), given=[z])
    with pytest.raises(ValueError, match="time index of x is not increasing"):
        list_links(frame.assign(row=np.arange(N_ROWS)).set_axis(DAYS[::-1]))


def test_unparsed_dates_are_not_tested_as_labels(frame):
    with pytest.raises(ValueError, match=r"column 'day' has a different label.*'01.03.2021'"):
        list_links(frame.assign(day=DAYS.strftime("%d.%m.%Y")))


def test_cumulative_series_is_not_a_counter(frame):
    frame["total"] = np.cumsum(np.random.default_rng(1).exponential(size=N_ROWS))
    assert telib.network(frame, LAGS, rng=0).names == ["x", "y", "total"]


def test_array_columns_are_series(frame):
    assert list_links(frame.to_numpy()) == [(0, 1, 2)]
    with pytest.raises(ValueError, match="one per column, not 300 series"):
        list_links(frame.to_numpy().T)
    array = xr.DataArray(frame.to_numpy().T, {"site": ["x", "y"], "day": DAYS})
    assert list_links(array) == list_links(array.T) == [("x", "y", 2)]


PAIR_FUNCTIONS = {
    "network": lambda x, y: telib.network({"x": x, "y": y}, LAGS, rng=0).links[0].lag,
    "scan": lambda x, y: telib.scan_lags(x, y, LAGS, rng=0).best_lag,
    "shift": lambda x, y: telib.scan_lags(x, y, LAGS, null="shift", rng=0).best_lag,
    "bins": lambda x, y: (
        1 + telib.lag_profile(telib.quantile_bins(x, 2), telib.uniform_bins(y, 3), LAGS).argmax()
    ),
}


@parametrize_cases("find_lag", PAIR_FUNCTIONS)
@pytest.mark.parametrize("convert", [pd.Series, xr.DataArray])
@pytest.mark.parametrize("index", [pd.RangeIndex(N_ROWS), DAYS], ids=["integers", "dates"])
def test_series_index_is_validated(frame, find_lag, convert, index):
    x, y = (convert(column) for _, column in frame.set_axis(index).items())
    assert find_lag(x, y) == 2
    with pytest.raises(ValueError, match="not increasing"):
        find_lag(x[::-1], y[::-1])
    with pytest.raises(ValueError, match=r"indexes .* differ"):
        find_lag(x[1:], y[:-1])
    is_kept = np.arange(N_ROWS) % 10 > 0
    with pytest.raises(ValueError, match="jumps"):
        find_lag(x[is_kept], y[is_kept])


def test_row_order_is_free_without_a_lag():
    x = pd.Series([0, 1, 1, 0], [7, 2, 3, 3])
    assert telib.mutual_information(x, x, base=2) == pytest.approx(1)


def test_multi_index_is_validated_within_each_trial():
    x = pd.Series([0, 1] * 4, pd.MultiIndex.from_product([["b", "a"], range(4)]))
    assert telib.rate_of_change(x) == 1
    with pytest.raises(ValueError, match="not increasing"):
        telib.rate_of_change(x[::-1])


def test_indexes_are_compared_in_a_list_of_trials():
    x = pd.Series([0, 1, 1, 0, 1])
    with pytest.raises(ValueError, match=r"indexes .* differ"):
        telib.transfer_entropy([x[1:], x[1:]], [x[1:], x[:-1]], axis=1)


@pytest.mark.parametrize(
    "convert", [pl.Series, pa.array, lambda values: pa.chunked_array([values])]
)
@pytest.mark.parametrize("labels", [(False, True), ("dry", "wet"), (2**60, 2**60 + 1), (3, 5)])
def test_nulls_are_gaps_in_polars_and_pyarrow_columns(rng, convert, labels):
    codes = rng.integers(0, 2, 100)
    column = convert([None, *(labels[code] for code in codes[1:])])
    source, target = [np.nan, *codes[1:]], np.roll(codes, 1)
    expected = telib.transfer_entropy(source, target)
    assert telib.transfer_entropy(column, target) == pytest.approx(expected)
    result = telib.surrogate_test(column, target, rng=0)
    assert (result.direction, result.n_observations) == ("source → target", 98)


def test_polars_table_needs_neither_pandas_nor_matplotlib():
    script = """
import sys
import numpy as np, polars as pl, telib
x, y = np.random.default_rng(0).normal(size=(2, 100))
table = pl.DataFrame({"day": np.datetime64("2021-03-01") + np.arange(100), "x": x, "y": y})
print(telib.network(table, [1], rng=0).names, {"pandas", "matplotlib"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "['x', 'y'] set()"
