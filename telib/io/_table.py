"""Stage 1: locate the table in a file, select its columns, and list the skipped lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import _formats
from ._errors import Option, ReadError
from ._layout import Layout, detect_layout
from ._patterns import CellType, classify_cell, normalize_name
from ._recording import Skipped
from ._text_table import MAX_BYTES, TextTable, check_limit

_MAX_LISTED_RANGES = 1000  # for one reason; more are merged into one Skipped


@dataclass(frozen=True, eq=False)
class Column:
    """``texts`` is null at missing cells. ``is_number`` marks those stored as numbers, if any."""

    header: str  # "" for an unnamed column
    index: int
    line_numbers: np.ndarray
    texts: pa.ChunkedArray
    is_number: np.ndarray | None = None

    @property
    def name(self) -> str:
        return self.header or f"column {self.index + 1}"

    @cached_property
    def head(self) -> Column:
        """The 1,000 rows from the first cell that is not missing."""
        start = max(pc.index(self.texts.is_valid(), True).as_py(), 0)
        return replace(self, texts=self.texts[start : start + 1000], is_number=None)

    @cached_property
    def sample(self) -> list[str]:
        """Up to 200 leading cells that are not missing, as text."""
        texts = self.head.texts[:200].drop_null().to_pylist()
        return [trimmed for text in texts if (trimmed := text.strip().strip('"'))]

    @cached_property
    def cell_type(self) -> CellType:
        """The type of most of the leading cells, or LABEL if no type has a majority."""
        counts = Counter(map(classify_cell, self.sample[:20]))
        return next((key for key in counts if 2 * counts[key] > counts.total()), CellType.LABEL)

    def get_text(self, row: int | np.integer) -> str:
        return (self.texts[int(row)].as_py() or "").strip()

    def describe_row(self, row: int | np.integer) -> str:
        return f"line {self.line_numbers[row]}, column {self.name!r}: {self.get_text(row)[:60]!r}"


class Table(NamedTuple):
    other_columns: list[Column]  # all columns, until locate_table selects some
    header_line_number: int = 1
    separator: str = ","
    empty_line_numbers: Sequence[int] = ()  # of skipped rows in which every cell is empty
    skipped: tuple[Skipped, ...] = ()
    series_columns: Sequence[Column] = ()
    time_columns: Sequence[Column] = ()
    trial_columns: Sequence[Column] = ()
    time_mode: str = ""  # "none" or "rows" if the option time is one of them


def locate_table(
    path: Path, names: list[str], time: str, trial: str, encoding: str, sheet: str
) -> Table:
    table = _read_file(path, names, encoding, sheet)
    lookup = _ColumnLookup(table)
    time_mode = time.casefold() if time.casefold() in ("none", "rows") else ""
    series = [lookup.find_column(name) for name in names]
    times = [] if time_mode else lookup.find_columns(time)
    trials = lookup.find_columns(trial)
    n_uses = Counter(column.index for column in series + times + trials)
    for column in series:
        if n_uses[column.index] > 1:
            raise ValueError(f"column {column.name!r} is selected twice: give it one role only")
    return table._replace(
        other_columns=[column for column in table.other_columns if column.index not in n_uses],
        series_columns=series,
        time_columns=times,
        trial_columns=trials,
        time_mode=time_mode,
    )


def _read_file(path: Path, names: list[str], encoding: str, sheet: str) -> Table:
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path.absolute()}")
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if sheet and suffix not in _formats.WORKBOOK_SUFFIXES:
        raise ReadError(t"{Option('sheet', sheet)} is set, but {path.name} is not a workbook")
    try:
        if suffix in _formats.PARQUET_SUFFIXES:
            return _convert_arrow_table(_formats.load_parquet(path))
        if suffix in _formats.WORKBOOK_SUFFIXES:
            source, is_number = _formats.load_worksheet(path, sheet)
        else:
            source, is_number = _formats.load_text(path, encoding), None
    except PermissionError:
        raise
    except _formats.FORMAT_ERRORS as error:
        raise ValueError(f"{path.name} is not a valid {suffix} file: {error}") from None
    return _split_columns(source, is_number, names)


def _convert_arrow_table(table: pa.Table) -> Table:
    _check_row_count(len(table))
    row_numbers = np.arange(1, len(table) + 1)
    columns = []
    for index, (name, cells) in enumerate(zip(table.column_names, table.columns)):
        header = "" if name.startswith("__index_level_") else name  # pandas' unnamed index
        is_number = np.full(len(table), True) if pa.types.is_floating(cells.type) else None
        texts = _formats.format_parquet_column(cells)
        columns.append(Column(header, index, row_numbers, texts, is_number))
    return Table(columns)


def _split_columns(source: TextTable, is_number: np.ndarray | None, names: list[str]) -> Table:
    layout = detect_layout(source, names)
    is_row, empty_lines, skipped = _partition_lines(source, layout)
    line_numbers = source.line_numbers[is_row]
    _check_row_count(len(line_numbers))
    texts = source.read_columns(is_row, len(layout.names))
    columns = [Column(name, i, line_numbers, texts[i]) for i, name in enumerate(layout.names)]
    if is_number is not None:
        masks = is_number[is_row].T
        columns = [
            replace(c, is_number=mask) if mask.any() else c for c, mask in zip(columns, masks)
        ]
    _check_second_header(columns)
    header_line_number = source.line_numbers[next(iter(layout.header_indices), 0)]
    return Table(columns, header_line_number, source.separator, empty_lines.tolist(), skipped)


def _check_row_count(n_rows: int) -> None:
    if n_rows < 2:
        raise ValueError(f"the table must have at least 2 data rows, not {n_rows}")


def _check_second_header(columns: list[Column]) -> None:
    """Reject a row in which most cells are column names. Exact copies are skipped before."""
    named = [column for column in columns if classify_cell(column.header) is CellType.LABEL]
    names = pa.array([column.header for column in named], pa.string())
    probe = min(named, key=lambda column: column.cell_type is CellType.LABEL, default=None)
    if probe and (row := pc.index(pc.is_in(probe.texts, names), True).as_py()) >= 0:
        cells = {column.get_text(row) for column in named}
        if 2 * len(cells & set(names.to_pylist())) > len(named):
            raise ValueError(
                f"line {probe.line_numbers[row]} is a second header that differs from the first: "
                "give both parts the same columns in the same order"
            )


def _partition_lines(
    source: TextTable, layout: Layout
) -> tuple[np.ndarray, np.ndarray, tuple[Skipped, ...]]:
    """Return a mask of the data rows, the line numbers of empty rows, and the skipped ranges."""
    is_blank, is_comment, is_header, is_empty_row = source.classify_lines(layout.header_indices)
    is_row = np.zeros(len(is_blank), bool)
    is_row[layout.rows] = ~(is_blank | is_comment | is_header)[layout.rows]
    indices = np.flatnonzero(~is_row)
    header_index = next(iter(layout.header_indices), layout.rows.start)
    if layout.header_indices and re.search(r"[^\W\d]", source.get_text(header_index)):
        indices = indices[indices != header_index]  # only a numeric header is listed
    conditions = {  # the first reason that applies wins
        "above the table": indices < header_index,
        "numbers taken as the names of the columns": is_header[indices] & (indices == header_index),
        "under the header": indices < layout.rows.start,
        "below the table": indices >= layout.rows.stop,
        "blank": is_blank[indices],
        "a comment": is_comment[indices],
        "the header again": is_header[indices],
    }
    reason_codes = np.argmax(list(conditions.values()), axis=0)
    skipped = []
    for code, reason in enumerate(conditions):
        matches = indices[reason_codes == code]
        starts = matches[np.diff(matches, prepend=-2) > 1]
        ends = matches[np.diff(matches, append=len(is_row) + 1) > 1]
        if len(starts) > _MAX_LISTED_RANGES:
            starts, ends = starts[:1], ends[-1:]
            reason = f"{len(matches):,} of them are {reason}"
        for start, end in zip(starts, ends):
            first = int(source.line_numbers[start])
            last = int(source.line_numbers[end]) + source.get_text(end).count("\n")
            skipped.append(Skipped(first, last, reason, source.get_text(start)[:80]))
    skipped.sort(key=lambda lines: lines.first)
    return is_row, source.line_numbers[layout.rows][is_empty_row[layout.rows]], tuple(skipped)


class _ColumnLookup:
    def __init__(self, table: Table) -> None:
        self.columns = table.other_columns
        self.header_line_number = table.header_line_number
        self.by_name: dict[str, list[Column]] = defaultdict(list)
        for column in self.columns:
            if column.header:
                self.by_name[normalize_name(column.header)].append(column)

    def find_columns(self, names: str) -> list[Column]:
        """Split ``names`` at commas, unless it is the name of one column."""
        parts = [names] if normalize_name(names) in self.by_name else names.split(",")
        return [self.find_column(part.strip()) for part in parts if part.strip()]

    def find_column(self, name: str) -> Column:
        """The prefixes "name " and "column " disambiguate a number."""
        columns = self.columns
        key = normalize_name(name)
        matches = self.by_name.get(key) or self.by_name.get(key.removeprefix("name "), [])
        matches = [column for column in matches if column.name == name] or matches
        if len(matches) > 1:
            positions = " or ".join(str(column.index + 1) for column in matches)
            raise ValueError(f"more than one column is called {name!r}: give {positions} instead")
        position = re.fullmatch(r"(?:column )?([1-9]\d*)", key)
        if position and int(position[1]) <= len(columns):
            matches = [*matches, columns[int(position[1]) - 1]]
        if matches and name.isdecimal() and matches[0] is not matches[-1]:
            raise ValueError(
                f"line {self.header_line_number} has numbers as names, so {name} may be a name or "
                f"a position: write 'name {name}' or 'column {name}'"
            )
        if matches:
            return matches[0]
        if not self.by_name:
            raise ValueError(
                f"no column {name!r}: the table has no header of {len(columns)} cells above line "
                f"{columns[0].line_numbers[0]}, so give numbers 1 to {len(columns)}"
            )
        names = ", ".join(repr(column.name[:60]) for column in columns[:40])
        ellipsis = ", …" if len(columns) > 40 else ""
        raise ValueError(f"no column {name!r}: the file has {names}{ellipsis}")
