"""Convert dates and times of day to seconds since 1970, with NaN where they are invalid."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._columns import coerce_numbers, factorize_texts
from ._patterns import DURATION, CellType, infer_time_unit, match_texts, normalize_name
from ._table import Column

DAY = 86400
WEEK = 7 * DAY
MONTH = 365.2425 * DAY / 12
SECONDS_PER_UNIT = {"year": 12 * MONTH, "quarter": 3 * MONTH, "month": MONTH, "week": WEEK}
SECONDS_PER_UNIT |= {"day": DAY, "hour": 3600, "minute": 60, "second": 1}

_YEAR, _MONTH, _DAY = r"(1[6-9]|2[01])\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_COMPACT_FORMATS = {  # only the first may be followed by a time of day
    rf"{_YEAR}{_MONTH}{_DAY}(([01]\d|2[0-4])([0-5]\d){{0,2}})?": ["%Y%m%d"],
    rf"{_YEAR}(?!000)([0-2]\d|3[0-6])\d": ["%Y%j"],
    _YEAR + _MONTH: ["%Y%m"],
    rf"\d\d{_MONTH}{_DAY}": ["%y%m%d", "%d%m%y", "%m%d%y"],
}
# Besides ISO dates. _normalize_dates separates the fields with spaces.
_FORMATS = [
    *("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%y %b %d"),
    *("%m %Y", "%Y %m", "%b %Y", "%Y %b", "%b %y", "%y %b", "%Y%m%d", "%G w %V %u"),
]
_DATE_NAME = re.compile("date|datum|fecha")
_COMMON_STEP_SECONDS = 60 * np.array([1, 5, 10, 15, 30, 60])
_SERIAL_OF_1970 = 25569  # spreadsheets count days from 1899-12-30
_OFFSET = r"(?:(?P<offset_hour>[+-]\d\d):?(?P<offset_minute>\d\d)?)?$"
_TIME_OF_DAY = (
    r"(?i)^\D*(?P<hour>\d\d?)(?::?(?P<minute>[0-5]\d))?(?::?(?P<second>[0-5]\d(?:[.,]\d+)?))?\s*"
    rf"(?:(?P<meridiem>[ap])\.?m\.?)?\s*[a-z]*\s*{_OFFSET}"
)


def detect_compact_formats(texts: Iterable[str]) -> list[str]:
    """Return the formats of dates such as 202103 or 202103010930 that all digit strings match."""
    digits = [text for text in texts if text.isdecimal()]
    if len(set(map(len, digits))) == 1:
        for pattern, formats in _COMPACT_FORMATS.items():
            if all(re.fullmatch(pattern, text) for text in digits):
                return formats
    return []


def has_serial_dates(column: Column) -> bool:
    """Detect a spreadsheet's day numbers. Under the name "time", the step must confirm them."""
    is_date = bool(_DATE_NAME.search(normalize_name(column.name)))
    is_time = infer_time_unit(column.name) == "time"
    if column.cell_type is not CellType.NUMBER or not (is_date or is_time):
        return False
    days = coerce_numbers(column) - _SERIAL_OF_1970
    step = np.median(abs(np.diff(days[:100]))) * DAY
    is_recent = 0 < np.fmax.reduce(days) < (date.today() - date(1969, 1, 1)).days
    return bool(is_recent and (is_date or min(abs(step - _COMMON_STEP_SECONDS)) < 1))


def parse_dates(column: Column, date_order: str) -> list[np.ndarray]:
    """Return one candidate array for each possible order of day, month and year."""
    if has_serial_dates(column):
        seconds = (coerce_numbers(column) - _SERIAL_OF_1970) * DAY
        is_subsecond = np.fmin.reduce(abs(np.diff(seconds))) < 10
        return [np.round(seconds, 3 if is_subsecond else 0)]  # a serial has about five decimals
    texts, sample = column.texts, column.sample
    example = sample[len(sample) // 2]
    if re.match(r"\d{4}-\d\d-\d\d", example):
        with suppress(pa.ArrowInvalid):  # Arrow rejects 24:00, zone names and invalid dates
            return [_cast_iso_timestamps(texts, has_offset=bool(re.search(":.*[Z+-]", example)))]
    texts = texts.fill_null("")
    time_of_day: np.ndarray | float = 0
    if re.match(r"\d{8}.", example):
        texts = pc.ascii_ltrim(texts, ' \t"')
        time_of_day = _parse_time_of_day(pc.utf8_slice_codeunits(texts, 8))
        texts = pc.utf8_slice_codeunits(texts, 0, 8)
    elif any(re.search(r":\d", text) for text in sample):
        texts, time_texts = _split_timestamps(texts)
        time_of_day = _parse_time_of_day(time_texts)
    dates, inverse = factorize_texts(texts)
    return [days[inverse] + time_of_day for days in _parse_days(dates, date_order)]


def _cast_iso_timestamps(texts: pa.ChunkedArray, has_offset: bool) -> np.ndarray:
    timestamps = texts.cast(pa.timestamp("us", "UTC" if has_offset else None))
    times = np.asarray(timestamps.cast(pa.int64())) / 1e6
    if has_offset:
        suffixes = pc.utf8_slice_codeunits(texts, -len("+01:00")).unique()
        times += np.fmax.reduce(_get_offsets(pc.extract_regex(suffixes, _OFFSET)))
    return times


def _split_timestamps(texts: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Split before the hour, so that each distinct date and time of day is parsed once."""
    parts = pc.split_pattern(texts, ":", max_splits=1)
    has_time = pc.equal(pc.list_value_length(parts), 2)
    if not pc.all(has_time).as_py():  # some programs omit midnight
        midnights = pc.binary_join_element_wise(texts, "0:00", " ")
        return _split_timestamps(pc.if_else(has_time, texts, midnights))
    date_and_hour = pc.list_element(parts, 0)
    hours = pc.utf8_slice_codeunits(date_and_hour, -2)
    times = pc.binary_join_element_wise(hours, pc.list_element(parts, 1), ":")
    return pc.ascii_rtrim(date_and_hour, "0123456789"), times


def _normalize_dates(dates: pa.StringArray) -> pd.Series:
    """Reduce dates to their fields: "Mon, March 1st, 2021" becomes "mar 1 2021"."""
    texts = pc.utf8_lower(pc.ascii_rtrim(dates, "T ,_-")).to_pandas()
    if re.search("[a-z]", texts[len(texts) // 2]):
        replacements = {
            r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*": "",
            r"([a-z]{3})[a-z]+|(\d)(st|nd|rd|th)": r"\1\2",
            r"([a-z]+)": r" \1 ",
            r"\bm ": "",
            r"w (\d+)$": r"w \1 1",  # a week starts on Monday
            **{rf"q 0?{quarter + 1}(\D|$)": f"{3 * quarter + 1} " for quarter in range(4)},
            r"[,:_]": " ",
        }
        for pattern, replacement in replacements.items():
            texts = texts.str.replace(pattern, replacement, regex=True)
    for separator in "-/.":
        texts = texts.str.replace(separator, " ")
    return texts.str.strip().str.replace(r"^(\d{4}) (\d{3})$", r"\1\2", regex=True)  # ordinal dates


def _parse_days(dates: pa.StringArray, date_order: str) -> list[np.ndarray]:
    """ISO dates are valid beside any format, as a worksheet may mix them with dates as text."""
    texts = _normalize_dates(dates)
    is_iso = texts.str.match(r"\d{4} +\d\d? +\d").to_numpy()
    iso_times = np.full(len(texts), np.nan)
    iso_times[is_iso] = _parse_format(texts[is_iso], "%Y %m %d")
    others = texts[~is_iso & (texts != "")]
    sample = others[:: len(others) // 50 + 1]
    field_counts = {len(text.split()) for text in sample}
    formats = [name for name in _FORMATS if len(name.split()) in field_counts]
    formats = detect_compact_formats(others[:200]) or formats
    n_valid = {name: np.isfinite(_parse_format(sample, name)).sum() for name in formats}
    formats = [name for name in formats if n_valid[name]]
    if date_order and len(formats) > 1:
        orders = date_order, date_order.replace("m", "b")
        formats = [name for name in formats if re.sub("[% ]", "", name).lower() in orders]
    formats = [name for name in formats if n_valid[name] > 0.7 * len(sample)] or formats
    candidates = [np.where(is_iso, iso_times, _parse_format(texts, name)) for name in formats]
    return candidates or [iso_times]


def _parse_format(texts: pd.Series, date_format: str) -> np.ndarray:
    dates = pd.to_datetime(texts, format=date_format, errors="coerce", cache=False)
    times = _cast_dates_to_floats(dates.to_numpy("M8[s]"))
    return _resolve_century(times) if "%y" in date_format else times


def assemble_dates(parts: dict[str, np.ndarray]) -> np.ndarray:
    """Combine a year with a quarter, an ISO week, a day of the year, or a month and its day."""
    year = parts["year"]
    has_short_years = np.fmax.reduce(year) < 100
    if has_short_years:
        year = year + 2000
    month = 3 * parts["quarter"] - 2 if "quarter" in parts else parts.get("month", np.ones(1))
    is_valid = (year == np.floor(year)) & (abs(year) < 10**4) & (month >= 1) & (month <= 12)
    months = np.where(is_valid, 12 * (year - 1970) + month - 1, np.nan)
    times = convert_to_seconds(months)
    if "week" in parts:  # week 1 contains 4 January, and 1970 began on a Thursday
        first_monday = times + (3 - (times // DAY + 6) % 7) * DAY
        times = first_monday + (parts["week"] - 1) * WEEK
        times[(parts["week"] < 1) | (parts["week"] > 53)] = np.nan
    elif "day" in parts:
        if "month" in parts:
            end = convert_to_seconds(months + 1)
        else:  # loggers that stamp the end of a period write one day past the year's last
            end = convert_to_seconds(months + 12) + DAY
        times = times + (parts["day"] - 1) * DAY
        times[(parts["day"] < 1) | (times >= end)] = np.nan
    return _resolve_century(times) if has_short_years else times


def convert_to_months(seconds: np.ndarray) -> np.ndarray:
    return _cast_dates_to_floats(seconds.astype("M8[s]").astype("M8[M]"))


def convert_to_seconds(months: np.ndarray) -> np.ndarray:
    """Return the start of each of ``months``, which count from January 1970."""
    return _cast_dates_to_floats(months.astype("M8[M]").astype("M8[s]"))


def _cast_dates_to_floats(dates: np.ndarray) -> np.ndarray:
    return np.where(np.isnat(dates), np.nan, dates.view(np.int64))


def _resolve_century(times: np.ndarray) -> np.ndarray:
    """Shift two-digit years to the shortest span that ends no later than next year."""
    months = convert_to_months(times)
    years = months // 12 + 1970
    short_years = np.unique(years[~np.isnan(years)] % 100)
    if not len(short_years):
        return times
    last_short_year = short_years[np.diff(short_years, append=short_years[0] + 100).argmax()]
    next_year = date.today().year + 1
    last_year = next_year - (next_year - last_short_year) % 100
    shift = last_year - (last_year - years) % 100 - years
    return convert_to_seconds(months + 12 * shift) + times - convert_to_seconds(months)


def parse_durations(column: Column) -> np.ndarray:
    """Parse times of day, and elapsed times such as "28:00:00" or "1 days 04:00:00"."""
    times = _parse_time_of_day(column.texts)
    if not np.isnan(times).any() and "day" not in column.sample[0]:
        return times
    texts, inverse = factorize_texts(column.texts)
    texts = pc.if_else(match_texts(texts, f"^({DURATION})$"), texts, None).to_pandas()
    durations = pd.to_timedelta(texts, errors="coerce").dt.total_seconds().to_numpy()[inverse]
    return np.where(np.isnan(durations), times, durations)


def _parse_time_of_day(texts: pa.ChunkedArray) -> np.ndarray:
    """Parse times up to 24:00. Differing UTC offsets are converted to the largest one."""
    distinct_texts, inverse = factorize_texts(texts)
    fields = pc.extract_regex(distinct_texts, _TIME_OF_DAY)
    hour = _get_field(fields, "hour")
    meridiem = np.asarray(pc.utf8_lower(pc.struct_field(fields, "meridiem")))
    hour = np.select([meridiem == "a", meridiem == "p"], [hour % 12, hour % 12 + 12], hour)
    local = 3600 * hour + 60 * _get_field(fields, "minute") + _get_field(fields, "second")
    offsets = _get_offsets(fields)
    return np.where(local <= DAY, local - offsets + np.fmax.reduce(offsets), np.nan)[inverse]


def _get_offsets(fields: pa.StructArray) -> np.ndarray:
    hours = _get_field(fields, "offset_hour")
    return 3600 * hours + 60 * np.copysign(_get_field(fields, "offset_minute"), hours)


def _get_field(fields: pa.StructArray, name: str) -> np.ndarray:
    texts = pc.replace_substring(pc.struct_field(fields, name), ",", ".")
    return np.asarray(pc.if_else(pc.equal(texts, ""), "0", texts).cast(pa.float64()))
