"""Find the time axis of any container, and check that it runs forward in even steps."""

import re
from collections.abc import Mapping
from datetime import date
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np
lazy import pandas as pd

from .jit import Array
from .series import as_array, is_missing_value, is_nonempty_sequence, is_pandas, is_xarray

_ISO_DATE_PREFIX = re.compile(r"\d{4}[-/]\d")
_MAX_STEP_RATIO = 1.5  # months differ in length by less, and a missing step doubles one


def validate_indexes(named: Mapping[str, Any], axis: int | None, lagged: bool) -> None:
    """Check that the ``named`` series share their index and, if ``lagged``, that it is regular."""
    first_by_trial: dict[int | None, tuple[str, Any]] = {}
    for name, series in named.items():
        if type(series) is np.ndarray:
            continue
        for trial, index in _get_indexes(series, axis).items():
            first_name, first_index = first_by_trial.setdefault(trial, (name, index))
            if not index.equals(first_index):
                raise ValueError(
                    f"the indexes of {first_name} and {name} differ in their labels or their "
                    "order: align them first, or pass to_numpy() to pair them by position"
                )
    if lagged:
        for name, index in first_by_trial.values():
            _validate_index(name, index)


def resolve_time_columns(columns: Mapping[Any, Any]) -> tuple[list[Any], bool]:
    """Return the names of the columns that hold times, and whether they replace the index.

    The time axis is the first that exists of: an index of dates, the date columns, the counter
    columns, a numeric index. If it consists of columns, they are validated here.
    """
    dates, counters = {}, {}
    for name, column in columns.items():
        values = as_array(str(name), column)
        if values.ndim != 1:
            continue
        times = _convert_to_times(values)
        if times is not None and _contains_dates(values):
            dates[name] = times
        elif times is not None and _is_counter(times):
            counters[name] = times
        elif _contains_unique_strings(values):
            raise ValueError(
                f"column {name!r} has a different label in every row, such as {values[0]!r}: "
                "convert it to dates if it holds times, or drop it"
            )
    indexes = (index for column in columns.values() for index in _get_indexes(column, 0).values())
    has_date_index = any(_contains_dates(np.asarray(index[:1])) for index in indexes)
    time_axes = {} if has_date_index else dates or counters
    for name, times in time_axes.items():
        _validate_times(
            f"the time column {name!r}",
            times,
            sort_hint="sort the rows by it",
            fill_hint="insert the missing times as rows of NaN",
            ignore_hint="drop the column and reset the index",
        )
    return [*dates, *counters], bool(time_axes)


def _get_indexes(series: Any, axis: int | None) -> dict[int | None, Any]:
    """Return the pandas index of the time axis under None, or that of each trial in a list."""
    if is_pandas(series):
        return {None: series.axes[(axis or 0) % series.ndim]}
    if is_xarray(series):
        index = series.indexes.get(series.dims[axis or 0])
        return {} if index is None else {None: index}
    if axis and is_nonempty_sequence(series):
        return {
            trial: index
            for trial, samples in enumerate(series)
            for index in _get_indexes(samples, None).values()
        }
    return {}


def _validate_index(name: str, index: Any) -> None:
    if index.nlevels > 1:  # the last level is the time within each trial
        trial_starts = np.flatnonzero(np.diff(index.codes[:-1]).any(axis=0)) + 1
        last_level = index.get_level_values(-1)
        for start, stop in pairwise([0, *trial_starts, len(index)]):
            _validate_index(name, last_level[start:stop])
        return
    # A PeriodIndex has a freq even if it skips periods.
    has_frequency = getattr(index, "freq", None) and index.inferred_type != "period"
    if (has_frequency or isinstance(index, pd.RangeIndex)) and index.is_monotonic_increasing:
        return
    if (times := _convert_to_times(index)) is not None:
        method = "reindex()" if times.dtype.kind in "iuf" else "asfreq()"
        _validate_times(
            f"the time index of {name}",
            times,
            sort_hint="use sort_index() (in xarray, sortby())",
            fill_hint=f"use {method} to insert the missing times as NaN",
            ignore_hint="pass to_numpy()",
        )


def _validate_times(
    description: str, times: Array, *, sort_hint: str, fill_hint: str, ignore_hint: str
) -> None:
    is_forward = times[1:] >= times[:-1]
    if not is_forward.all():
        k = is_forward.argmin()
        problem, hint = "is not increasing: it goes", sort_hint
    elif _is_evenly_spaced(times):
        return
    elif (steps := np.diff(times)).all():
        k = steps.argmax()
        problem, hint = "is not evenly spaced: it jumps", fill_hint
    else:
        k = steps.argmin()
        problem, hint = "is not evenly spaced: it repeats", "keep one row for each time"
    labels = times[k : k + 2]
    if times.dtype.kind == "M":
        labels = np.datetime_as_string(labels, unit="auto")
    raise ValueError(
        f"{description} {problem} from {labels[0]} to {labels[1]}. If these are the times, {hint}. "
        f"If the rows are consecutive steps as they are, {ignore_hint}"
    )


def _convert_to_times(labels: Any) -> Array | None:
    """Convert an index or an array to numbers, datetime64 or timedelta64, or return None."""
    if getattr(labels, "tz", None) is not None:
        labels = labels.tz_convert(None)
    values = np.asarray(labels)
    if values.dtype.kind in "iufmM":
        return values
    if not find_spec("pandas"):
        return None
    index = pd.Index(values)
    if isinstance(index, pd.TimedeltaIndex):
        return index.to_numpy()
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp().to_numpy()
    if index.inferred_type in ("date", "datetime", "datetime64", "string"):
        try:
            times = pd.to_datetime(index.astype(object), format="ISO8601", utc=True)
        except ValueError:  # the strings are not ISO 8601 dates
            return None
        return times.tz_convert(None).to_numpy()
    return getattr(labels, "asi8", None)  # xarray's index for other calendars has it


def _contains_dates(values: Array) -> bool:
    if values.dtype.kind not in "OUT":
        return values.dtype.kind == "M"
    first = next((value for value in values if not is_missing_value(value)), None)
    if isinstance(first, str):
        return bool(_ISO_DATE_PREFIX.match(first))
    return isinstance(first, date) or hasattr(first, "to_timestamp")


def _is_counter(values: Array) -> bool:
    """Return whether ``values`` is strictly monotonic with mostly equal steps, as years are."""
    if values.dtype.kind not in "iufm" or len(values) < 3:
        return False
    if not ((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all()):
        return False
    steps = np.diff(values.astype(float))
    return bool(np.isclose(steps, np.median(steps), rtol=1e-3, atol=0).mean() > 0.5)


def _contains_unique_strings(values: Array) -> bool:
    if values.dtype.kind not in "OUT" or not all(isinstance(value, str) for value in values):
        return False
    return len(set(values)) == len(values) > 1


def _is_evenly_spaced(times: Array) -> bool:
    steps = np.diff(times).astype(float)
    return not len(steps) or steps.max() < _MAX_STEP_RATIO * steps.min() or _is_business_days(times)


def _is_business_days(times: Array) -> bool:
    if times.dtype.kind != "M":
        return False
    # The times are in UTC, so the local date may be a day earlier or later. Counting from the first
    # time keeps a change to daylight saving time from moving a date.
    n_days = np.rint((times - times[0]) / np.timedelta64(1, "D")).astype(int)
    for utc_offset in 0, -1, 1:
        days = times[0].astype("datetime64[D]") + (n_days + utc_offset).astype("timedelta64[D]")
        if np.is_busday(days).all() and (np.busday_count(days[:-1], days[1:]) == 1).all():
            return True
    return False
