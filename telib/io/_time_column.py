"""Stage 3: detect the time columns, unless ``time`` names them, and parse them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from . import _dates
from ._columns import coerce_numbers, factorize_texts
from ._patterns import MONTH_NAME, CellType, infer_time_unit
from ._table import Column, Table

STEP_TOLERANCE = 0.2  # as a fraction of the step, for jitter and rounding
_TIME_OF_DAY_UNITS = "hour", "minute", "second"
_FINER_UNITS = {"year": ["month", "day", "week", "quarter"], "month": ["day"]}
_FINER_UNITS |= {"hour": ["minute"], "minute": ["second"]}
_AMBIGUOUS_NAME = re.compile(r"(?i)(t|index|sample|hours)(\b|_)")  # also names of quantities
_PERIOD = re.compile(r"(?i)q0?[1-4]|m\d\d")
_MONTH = re.compile(f"(?i){MONTH_NAME}")
_DATE_FRAGMENT = re.compile(rf"(?i)\b(19|20)\d\d|\b({MONTH_NAME})\b|^\w?\d+\D{{1,6}}\d+$")


class TimeAxis(NamedTuple):
    """``candidates`` holds each row's time, under each possible order of day, month and year.

    ``unit`` is "date" for seconds since 1970, the unit that the name implies for other numbers,
    or "" for a column whose values alone suggest time.
    """

    columns: list[Column]
    candidates: list[np.ndarray]
    unit: str

    @property
    def name(self) -> str:
        return ", ".join(column.name for column in self.columns)

    def get_text(self, row: int | np.integer) -> str:
        return " ".join(column.get_text(row) for column in self.columns)[:60]

    def describe_row(self, row: int | np.integer) -> str:
        line_number = self.columns[0].line_numbers[row]
        return f"line {line_number}, column {self.name!r}: {self.get_text(row)!r}"


def parse_time(table: Table, date_order: str) -> TimeAxis | None:
    if table.time_mode == "rows":
        return None
    columns = [column for column in table.other_columns if column.sample]
    columns += [c for c in table.series_columns if infer_time_unit(c.name) and _is_time_like(c)]
    if table.time_columns:
        return _parse_selected_columns(table.time_columns, columns, date_order)
    date_column = max(filter(_has_dates, columns), key=_count_distinct, default=None)
    date_parts = {"date": date_column} if date_column else {}
    for parts in date_parts, _find_calendar_parts(columns, "year"):
        if "date" in parts or len(parts) > 1:
            axis = _parse_calendar_parts(parts, columns, date_order)
            if any(np.fmin.reduce(times) != np.fmax.reduce(times) for times in axis.candidates):
                return axis
    return _detect_numeric_time(columns)


def exclude_time_columns(columns: list[Column], axis: TimeAxis | None) -> list[Column]:
    """Return the columns that hold series, without times, row numbers and unnamed columns."""
    time_indices = {column.index for column in axis.columns} if axis else set()
    named = [column for column in columns if column.header]
    series = [
        column
        for column in named or [column for column in columns if column.sample]
        if column.index not in time_indices
        and not (_has_dates(column) or column.cell_type is CellType.TIME)
        and not (_has_time_name(column) and _is_time_like(column))
    ]
    if not series:
        raise ValueError("the table has no column other than the time and the trial")
    return series


def _detect_numeric_time(columns: list[Column]) -> TimeAxis | None:
    """Prefer times of day, then a column named for time, then counters and time-like values."""
    columns = [column for column in columns if _count_distinct(column) > 1]
    named = sorted(filter(_has_time_name, columns), key=_count_distinct, reverse=True)
    counters = [column for column in named if infer_time_unit(column.name) == "step"]
    preferred = [column for column in columns if column.cell_type is CellType.TIME]
    preferred += [column for column in named if column not in counters]
    if preferred:
        return _parse_numeric_time(preferred[0], infer_time_unit(preferred[0].name) or "time")
    axes = [_parse_numeric_time(column, "step") for column in counters]
    axes += [_parse_numeric_time(c, "") for c in columns if c not in counters and _is_time_like(c)]
    # A plain row counter must not hide a column that shows gaps or another order.
    return min(axes, key=lambda axis: (axis.unit != "date", _is_row_counter(axis)), default=None)


def _parse_selected_columns(
    columns: Sequence[Column], others: list[Column], date_order: str
) -> TimeAxis:
    """Assign units to ``columns`` by name, else by position. ``others`` may hold a time of day."""
    first, *rest = columns
    if _has_dates(first):
        parts = {"date": first} | (_find_time_of_day(rest) or dict(zip(_TIME_OF_DAY_UNITS, rest)))
        return _parse_calendar_parts(parts, others, date_order)
    if not rest:
        return _parse_numeric_time(first, infer_time_unit(first.name) or "time")
    parts = _find_calendar_parts(columns, "year")
    if len(parts) < 2:
        parts = dict(zip(["year", "month", "day", *_TIME_OF_DAY_UNITS], columns))
        if len(rest) == 1 and np.fmax.reduce(coerce_numbers(rest[0])) == 4:
            parts = {"year": first, "quarter": rest[0]}
    return _parse_calendar_parts(parts, list(columns), date_order)


def _is_mostly(column: Column, predicate: Callable[[str], object]) -> bool:
    texts = column.sample[:20]
    return 2 * len(list(filter(predicate, texts))) > len(texts)


def _count_distinct(column: Column) -> int:
    """Count the distinct cells among the sample and the last row."""
    return len({*column.sample, column.get_text(-1)} - {""})


def _has_dates(column: Column) -> bool:
    is_compact = _is_mostly(column, str.isdecimal) and bool(
        _dates.detect_compact_formats(column.sample)
    )
    return is_compact or column.cell_type is CellType.DATE or _dates.has_serial_dates(column)


def _has_time_name(column: Column) -> bool:
    """Abbreviations such as "min" and "mm" are too ambiguous without other calendar columns."""
    unit = infer_time_unit(column.name)
    if unit and _AMBIGUOUS_NAME.match(column.name) and _is_measurement(column):
        return False
    return bool(unit) and (len(column.name) > 3 or unit in ("time", "year", "day"))


def _is_measurement(column: Column) -> bool:
    """Detect numbers that both rise and fall, and are no evenly spaced times in another order."""
    values = coerce_numbers(column)
    deltas = np.diff(values)
    n_fewer, n_more = sorted([np.count_nonzero(deltas > 0), np.count_nonzero(deltas < 0)])
    if 2 * n_fewer <= n_more:
        return False
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return not (_is_steady(np.diff(levels)) and _is_steady(counts))


def _is_steady(values: np.ndarray) -> bool:
    median = np.median(values)
    return bool(median and np.mean(abs(values - median) <= STEP_TOLERANCE * abs(median)) > 2 / 3)


def _is_time_like(column: Column) -> bool:
    """Detect text that resembles dates, and numbers that mostly fall or change by one step."""
    if column.cell_type is not CellType.NUMBER:
        is_varied = 2 * _count_distinct(column) > len(column.sample)
        has_fragments = is_varied and _is_mostly(column, _DATE_FRAGMENT.search)
        return has_fragments or _is_mostly(column, _MONTH.fullmatch)
    deltas = np.diff(coerce_numbers(column.head))
    deltas = deltas[np.isfinite(deltas)]
    return len(deltas) > 2 and bool(_is_steady(deltas) or np.mean(deltas < 0) > 0.9)


def _is_row_counter(axis: TimeAxis) -> bool:
    deltas = np.diff(axis.candidates[0])
    return bool(deltas.min() > 0 and deltas.max() <= (1 + 2 * STEP_TOLERANCE) * deltas.min())


def _parse_numeric_time(column: Column, unit: str) -> TimeAxis:
    if column.cell_type is CellType.TIME:
        times = _sum_time_of_day({"hour": column})
        if np.fmax.reduce(times) <= _dates.DAY:  # times of day wrap at midnight; durations do not
            is_valid = ~np.isnan(times)
            times[is_valid] = np.unwrap(times[is_valid], period=_dates.DAY)
        return TimeAxis([column], [times], "second")
    times = coerce_numbers(column)
    if unit in ("", "time", "second", "millisecond"):
        for per_second in 1, 1e3, 1e6, 1e9:  # Unix time, from 1985 to 2065
            if 5e8 < np.fmax.reduce(times) / per_second < 3e9 and times[0] / per_second > 1e8:
                return TimeAxis([column], [times / per_second], "date")
    return TimeAxis([column], [times], unit)


def _parse_calendar_parts(
    parts: dict[str, Column], others: list[Column], date_order: str
) -> TimeAxis:
    """Parse ``parts``, keyed by unit. If days repeat, look for a time of day in ``others``."""
    if "date" in parts:
        candidates = _dates.parse_dates(parts["date"], date_order)
    else:
        units = parts.keys() - _TIME_OF_DAY_UNITS
        candidates = [_dates.assemble_dates({unit: _parse_ordinals(parts[unit]) for unit in units})]
    days = max((times[:1000] for times in candidates), key=lambda times: np.isfinite(times).sum())
    if parts.keys() & {"date", "day"} and "hour" not in parts and len(set(days)) < len(days):
        used = {column.index for column in parts.values()}
        parts = parts | _find_time_of_day([column for column in others if column.index not in used])
    if "hour" in parts:
        time_of_day = _sum_time_of_day(parts)
        candidates = [times + time_of_day for times in candidates]
    return TimeAxis(list(parts.values()), candidates, "date")


def _find_time_of_day(columns: list[Column]) -> dict[str, Column]:
    """Prefer times such as 09:30, then hours with minutes, then integers such as 930."""
    if times := [column for column in columns if column.cell_type is CellType.TIME]:
        return {"hour": min(times, key=lambda column: not infer_time_unit(column.name))}
    integers = [
        c for c in columns if infer_time_unit(c.name) == "time" and _is_mostly(c, str.isdecimal)
    ]
    return _find_calendar_parts(columns, "hour") or dict(zip(["hour"], integers))


def _sum_time_of_day(parts: dict[str, Column]) -> np.ndarray:
    hour = parts["hour"]
    if hour.cell_type is CellType.TIME:
        return _dates.parse_durations(hour)
    fields = [coerce_numbers(parts[unit]) for unit in _TIME_OF_DAY_UNITS if unit in parts]
    max_hour = np.fmax.reduce(fields[0])
    if len(fields) == 1 and max_hour > 24:  # 930 or 93000
        digits = fields[0] if max_hour > 2400 else 100 * fields[0]
        fields = [digits // 10**4, digits // 100 % 100, digits % 100]
    fields = [np.where((field >= 0) & (field < 60), field, np.nan) for field in fields]
    return np.sum([field * seconds for field, seconds in zip(fields, [3600, 60, 1])], axis=0)


def _find_calendar_parts(columns: Sequence[Column], largest_unit: str) -> dict[str, Column]:
    """Return the columns named for ``largest_unit`` and for each finer unit in turn."""
    named: dict[str, Column] = {}
    for column in columns:
        unit = infer_time_unit(column.name)
        if _is_mostly(column, _PERIOD.fullmatch):
            unit = "quarter" if column.sample[0][0] in "Qq" else "month"
        if unit == "month" and "hour" in named:  # "mm" after "hh"
            unit = "minute"
        named.setdefault(unit, column)
    parts = {}
    units = [largest_unit]
    while unit := next((unit for unit in units if unit in named), ""):
        parts[unit] = named[unit]
        units = _FINER_UNITS.get(unit, [])
    return parts


def _parse_ordinals(column: Column) -> np.ndarray:
    """Parse 3, Q3, M03 and March as 3."""
    if _is_mostly(column, _MONTH.fullmatch):
        texts, inverse = factorize_texts(column.texts)
        dates = pd.to_datetime(texts.to_pandas().str[:3], format="%b", errors="coerce")
        return dates.dt.month.to_numpy(float)[inverse]
    if _is_mostly(column, _PERIOD.fullmatch):
        column = replace(column, texts=pc.ascii_ltrim(column.texts, " QqMm"))
    return coerce_numbers(column)
