"""Stage 2: parse the selected columns into numbers, labels and trials."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._errors import Option, ReadError
from ._patterns import (
    DASHES,
    MISSING_TEXTS,
    SPREADSHEET_ERROR,
    CellType,
    classify_cell,
    match_texts,
)
from ._sentinels import detect_sentinel
from ._table import Column, Table

_NUMBER_PREFIX = (
    r"""^[\pS\p{Pd}\pC\pZ'"]*[.,]?\d"""  # a digit after any symbols or format characters
)
_CURRENCY_OR_PERCENT = r"\p{Sc}\pZ*|\pZ*[%\p{Sc}]$"
_DECIMAL_COMMA = re.compile(r",(?!\d{3}\b)\d")
_POINT_GROUPED_INTEGER = re.compile(r"-?(0|[1-9]\d{0,2}(\.\d{3})*)")
_MAX_LABELS = 10**6


def parse_columns(
    table: Table, decimal: str, missing: str | list[str]
) -> tuple[pd.DataFrame, pd.Categorical | None]:
    """Return the series in the file's row order, and each row's trial if ``trial`` is set."""
    if isinstance(missing, str):
        missing = _split_sentinels(missing, table.series_columns, decimal)
    series = {}
    for column in table.series_columns:
        name = (
            f"{column.name} (column {column.index + 1})" if column.name in series else column.name
        )
        values = _parse_column(column, decimal, table.separator, missing)
        if not isinstance(values, pd.Categorical):
            values = _mask_sentinels(column, values, missing)
        series[name] = values
    return pd.DataFrame(series, copy=False), _parse_trials(table.trial_columns)


def _split_sentinels(missing: str, columns: Sequence[Column], decimal: str) -> list[str]:
    """Split ``missing`` at commas. One between digits is a decimal comma if the file has them."""
    has_commas = decimal == "," or any("," in text for column in columns for text in column.sample)
    sentinels = []
    for part in map(str.strip, re.split(r"(?<!\d),|,(?!\d)", missing)):
        is_number = classify_cell(part) is CellType.NUMBER
        if "," in part and is_number != has_commas:
            raise ReadError(
                t"{Option('missing', missing)} is ambiguous: write a decimal point within a value, "
                t"and a space between values, as in {Option('missing', part.replace(',', ', '))}"
            )
        sentinels += [part] if has_commas else part.split(",")
    return [text for text in sentinels if text]


def _parse_column(
    column: Column, decimal: str, separator: str, missing: list[str]
) -> np.ndarray | pd.Categorical:
    """Cells that the file stores as numbers are exempt from ``decimal``."""
    if column.is_number is None:
        values = _parse_plain_numbers(column, decimal, separator)
        return _parse_distinct_texts(column, decimal, missing) if values is None else values
    numbers = np.asarray(pc.if_else(column.is_number, column.texts, None).cast(pa.float64()))
    is_number = column.is_number & ~np.isinf(numbers)
    column = replace(column, texts=pc.if_else(is_number, None, column.texts))
    return np.where(is_number, numbers, _parse_distinct_texts(column, decimal, missing))


def _mask_sentinels(column: Column, values: np.ndarray, missing: list[str]) -> np.ndarray:
    for text in missing:
        with suppress(ValueError):  # non-numeric sentinels are already NaN
            values[values == float(text.replace(",", ".").replace("−", "-"))] = np.nan
    if np.isnan(np.fmin.reduce(values)):
        raise ValueError(f"column {column.name!r} has no values: all {len(values):,} are missing")
    sentinel = None if "na" in map(str.lower, missing) else detect_sentinel(values)
    if sentinel is not None:
        prefix = "".join(f"{text}, " for text in missing)
        raise ReadError(
            t"{column.describe_row((values == sentinel).argmax())} may be a code for a missing "
            t"value: set {Option('missing', f'{prefix}{sentinel:.15g}')} if it is, "
            t"or {Option('missing', f'{prefix}NA')} if it is not"
        )
    return values


def _parse_plain_numbers(column: Column, decimal: str, separator: str) -> np.ndarray | None:
    """Cast the texts directly. Return None if that fails, or if a mark may group thousands."""
    texts = column.texts
    if decimal == "," or (not decimal and any(map(_DECIMAL_COMMA.search, column.sample))):
        has_points = pc.any(pc.match_substring(texts, ".")).as_py()
        return None if has_points else _cast_floats(pc.replace_substring(texts, ",", "."))
    may_be_grouped = separator != "," and all(map(_POINT_GROUPED_INTEGER.fullmatch, column.sample))
    return None if may_be_grouped and not decimal else _cast_floats(texts)


def _cast_floats(texts: pa.ChunkedArray) -> np.ndarray | None:
    if any(" " in text for text in texts[:5].drop_null().to_pylist()):
        texts = pc.ascii_trim(texts, " ")
    try:
        values = np.require(texts.cast(pa.float64()).to_numpy(), requirements="W")
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def _parse_distinct_texts(
    column: Column, decimal: str, missing: list[str]
) -> np.ndarray | pd.Categorical:
    """Return formatted numbers as floats, or labels if no cell is a number."""
    texts, inverse = factorize_texts(column.texts)
    is_missing = match_texts(texts, f"^{SPREADSHEET_ERROR}$")
    texts = pc.utf8_lower(texts)
    is_missing = is_missing | _is_among(texts, [*MISSING_TEXTS, *map(str.lower, missing)])
    is_dash = _is_among(texts, DASHES)
    has_numbers = (match_texts(texts, _NUMBER_PREFIX) & ~is_missing).any()
    if not has_numbers and column.is_number is None and not (is_missing | is_dash).all():
        words = texts.filter(~is_missing & match_texts(texts, r"\pL"))
        if len(words.unique()) > 1:  # beside "+" or a single word, a dash is a label
            is_missing |= is_dash
        return _build_categorical(column, pc.if_else(is_missing, None, texts), inverse)

    is_missing |= is_dash | _is_among(texts, ["none"])
    if not decimal and (is_missing | match_texts(texts, r"^[^,]*\.[^,]*$")).all():
        decimal = "."
    candidates = [
        np.where(is_missing, 0, _parse_formatted(texts, mark)) for mark in decimal or ".,"
    ]
    valid = [values for values in candidates if not np.isnan(values).any()]
    if not valid:
        is_invalid = min(map(np.isnan, candidates), key=np.count_nonzero)
        cell = column.describe_row(is_invalid[inverse].argmax())
        raise ReadError(t"{cell} is not a number: correct it, or add it to {Option('missing')}")
    is_ambiguous = valid[0] != valid[-1]
    if is_ambiguous.any():
        cell = column.describe_row(is_ambiguous[inverse].argmax())
        raise ReadError(
            t"{cell} has a decimal or a thousands separator: "
            t"set {Option('decimal', ',')} or {Option('decimal', '.')}"
        )
    return np.where(is_missing, np.nan, valid[0])[inverse]


def _is_among(texts: pa.StringArray, options: list[str]) -> np.ndarray:
    return np.asarray(pc.is_in(texts, pa.array(options)))


def _parse_formatted(texts: pa.StringArray, decimal: str) -> np.ndarray:
    """Parse numbers with thousands separators, currency or percent signs. Others become NaN."""
    thousands = rf"[{',' if decimal == '.' else '.'}'’\pZ]"
    plain = rf"(?i)^[+-]?(\d+[{decimal}]?\d*|[{decimal}]\d+)(e[+-]?\d+)?$"
    grouped = rf"^[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?$"
    is_formatted = ~match_texts(texts, plain)
    cleaned = pc.replace_substring(texts.filter(is_formatted), "−", "-")
    cleaned = pc.replace_substring_regex(cleaned, _CURRENCY_OR_PERCENT, "")
    ungrouped = pc.replace_substring_regex(cleaned, thousands, "")
    cleaned = pc.if_else(match_texts(cleaned, grouped), ungrouped, cleaned)
    cleaned = pc.if_else(match_texts(cleaned, plain), cleaned, None)
    texts = pc.replace_with_mask(texts, pa.array(is_formatted), cleaned)
    values = np.asarray(pc.replace_substring(texts, ",", ".").cast(pa.float64()))
    return np.where(np.isinf(values), np.nan, values)


def coerce_numbers(column: Column) -> np.ndarray:
    """Return floats, with NaN for every cell that is not a number."""
    values = _cast_floats(column.texts)
    if values is None:
        texts, inverse = factorize_texts(column.texts)
        candidates = [_parse_formatted(texts, decimal) for decimal in ".,"]
        values = max(candidates, key=lambda values: np.isfinite(values).sum())[inverse]
    return values


def factorize_texts(texts: pa.ChunkedArray) -> tuple[pa.StringArray, np.ndarray]:
    """Return the distinct texts, trimmed, and each row's index into them."""
    encoded = pc.dictionary_encode(texts.fill_null("")).combine_chunks()
    return pc.utf8_trim(encoded.dictionary, ' \t\0\xa0"'), encoded.indices.to_numpy()


def _build_categorical(
    column: Column, texts: pa.StringArray, inverse: np.ndarray
) -> pd.Categorical:
    """Order the categories by first appearance. Null ``texts`` are missing."""
    if len(texts) > _MAX_LABELS:
        raise ValueError(f"column {column.name!r} has over {_MAX_LABELS:,} different labels")
    codes, categories = pd.factorize(texts.to_pandas())
    return pd.Categorical.from_codes(codes.astype(np.int32)[inverse], categories)


def _parse_trials(columns: Sequence[Column]) -> pd.Categorical | None:
    if not columns:
        return None
    labels = [column.texts for column in columns]
    for column, texts in zip(columns, labels):
        if texts.null_count:
            cell = column.describe_row(pc.index(texts.is_null(), True).as_py())
            raise ValueError(f"{cell} is not a trial label: fill in the column on every line")
    joined = pc.binary_join_element_wise(*labels, ", ")
    return _build_categorical(columns[0], *factorize_texts(joined))
