"""Read a table of time series: locate the table, parse the columns, parse the time, regularize.

Every line becomes an observation, is listed as skipped, or raises ValueError. A column that may
be time is either used or raises ValueError; it is never ignored.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ._columns import parse_columns
from ._errors import Option, ReadError
from ._recording import Recording, Skipped, Step
from ._regularize import regularize_series
from ._table import locate_table
from ._time_column import exclude_time_columns, parse_time

__all__ = ["ReadError", "Recording", "Skipped", "Step", "read_series"]


def read_series(
    path: str | Path,
    columns: Sequence[str | int] | None,
    *,
    time: str | int | None = None,
    trial: str | int | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
) -> Recording:
    """Read columns of a table as evenly spaced series, earliest first.

    Parameters
    ----------
    path
        Text, compressed text, a workbook or a Parquet file, of up to 100 MB.
    columns
        Names, in any letter case, or positions from 1. None selects every column but the time,
        the trial, row numbers and columns that the header leaves unnamed.
    time
        The time column, or several separated by commas. Detected by default. ``"none"`` takes each
        row as one step, in the direction of the file's times; ``"rows"`` keeps the file's order.
    trial
        The column, or columns, that identify subjects or trials.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, for dates that fit more than one.
    decimal
        ``"."`` or ``","``, for numbers such as 1,234 that fit both.
    missing
        Sentinels for missing values, as a list or as in ``"-999, -99"``. Include ``"NA"`` to
        declare all other numbers valid.
    encoding
        The encoding of a text file that is not UTF-8.
    sheet
        The worksheet, by name or by position from 1.

    Returns
    -------
    Recording
        The series, their time step and the skipped lines.

    Raises
    ------
    ValueError
        If the file is ambiguous or malformed. The message names the line, the cause and the remedy.
        If that is an option, the error is a :class:`ReadError`.
    """
    if date_order and date_order not in ("dmy", "mdy", "ymd"):
        raise ReadError(t"{Option('date_order')} must be dmy, mdy or ymd, not {date_order!r}")
    if decimal and decimal not in (".", ","):
        raise ReadError(t"{Option('decimal')} must be '.' or ',', not {decimal!r}")
    names = _format_options(columns)
    if columns is not None and not names:
        raise ValueError(f"columns must name at least one column, not {columns!r}")
    time, trial, sheet = map(_format_option, (time, trial, sheet))
    sentinels = missing if isinstance(missing, str) else _format_options(missing)

    table = locate_table(Path(path).expanduser(), names, time, trial, encoding or "", sheet)
    time_axis = parse_time(table, date_order or "")
    if columns is None:
        table = table._replace(series_columns=exclude_time_columns(table.other_columns, time_axis))
    series, trials = parse_columns(table, decimal or "", sentinels)
    return regularize_series(table, series, trials, time_axis)


def _format_option(option: object) -> str:
    return "" if option is None else str(option).strip()


def _format_options(option: object) -> list[str]:
    items = option if np.iterable(option) and not isinstance(option, str) else [option]
    return [text for text in map(_format_option, items) if text]
