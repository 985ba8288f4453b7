"""Detect which lines of a source are the headers, and which are the data rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from statistics import median_high
from typing import NamedTuple

import numpy as np

from ._patterns import DASHES, CellType, count_values, infer_time_unit, normalize_name
from ._text_table import Line, TextTable

_MAX_MARGIN_LINES = 5000  # above the table, and below it
_MAX_UNCLASSIFIED_LINES = 3  # between the header and the first regular rows
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average|median|min|max|std?|sd):?")


class Layout(NamedTuple):
    names: list[str]  # "" for an unnamed column
    header_indices: list[int]  # the line of names, then any lines of units or formats
    rows: slice


def detect_layout(source: TextTable, selected_names: Sequence[str]) -> Layout:
    """``selected_names`` only decide which of the lines before the data rows is the header."""
    profile = _RowProfile(source)
    start, headers = profile.scan_upwards(profile.find_regular_rows())
    headers = headers or profile.find_commented_headers(start)
    if not headers and profile.is_header(start, selected_names):
        headers = {start: source.parse_line(start).texts}
        start += 1

    def rank_header(index: int) -> tuple[int, bool, int, int]:
        """Column names tend to include the time, and to be more distinct than units or titles."""
        texts = headers[index]
        n_selected = len(set(map(normalize_name, texts)) & names_to_match)
        has_time = bool({"year", "time"} & set(map(infer_time_unit, texts)))
        return n_selected, has_time, len(set(texts[1:]) - {""}), -index

    names_to_match = {normalize_name(name) for name in selected_names if not name.isdecimal()}
    indices = sorted(headers, key=rank_header, reverse=True)
    names = headers[indices[0]] if indices else []
    names += [""] * (profile.width - len(names))
    return Layout(names, indices, slice(start, profile.find_last_row() + 1))


class _RowProfile:
    """The width and column types of a sample of lines, against which other lines are compared."""

    def __init__(self, source: TextTable) -> None:
        self.source = source
        self.indices = range(len(source.line_numbers))
        self.sample_indices = source.sample_lines()
        lines = [
            line for line in map(self.source.parse_line, self.sample_indices) if len(line.texts) > 1
        ]
        if not lines:
            start = source.get_text(0)[:80] if self.indices else ""
            raise ValueError(f"the file has fewer than two columns: it starts with {start!r}")
        votes: Counter[int] = Counter()
        for line in reversed(lines):
            votes[len(line.texts)] += 5 if count_values(line.types) else 1
        self.width = votes.most_common(1)[0][0]
        self.rows = [line for line in lines if len(line.texts) == self.width]
        self.n_filled = np.median([self.width - row.texts.count("") for row in self.rows])
        self.value_columns = []
        self.labels: list[set[str]] = []  # that repeat, for each column
        for column in range(self.width):
            types = [row.types[column] for row in self.rows]
            if count_values(types) and types[1:].count(CellType.LABEL) <= len(types) / 2:
                self.value_columns.append(column)
                self.labels.append(set())
            else:
                counts = Counter(row.texts[column] for row in self.rows)
                self.labels.append({text for text in counts if text and counts[text] > 1})

    def _count_matches(self, line: Line) -> tuple[int, int]:
        """Count the cells that match their column, and the labels in value columns."""
        n_labels = sum(text in labels for text, labels in zip(line.texts, self.labels))
        types = [line.types[column] for column in self.value_columns if column < len(line.types)]
        return n_labels + count_values(types), types.count(CellType.LABEL)

    def _has_content(self, index: int) -> bool:
        return not self.source.is_comment(index) and any(self.source.parse_line(index).texts)

    def _is_regular_row(self, index: int) -> bool:
        line = self.source.parse_line(index)
        n_matches, n_mismatches = self._count_matches(line)
        return len(line.texts) == self.width and (
            n_matches > n_mismatches or not self.value_columns
        )

    def _is_possible_row(self, index: int) -> bool:
        line = self.source.parse_line(index)
        n_matches, n_mismatches = self._count_matches(line)
        for text, labels in zip(line.texts, self.labels):
            if _SUMMARY.fullmatch(text) and text not in labels:
                return False
        if len(line.texts) != self.width:
            return n_matches > 0 and not n_mismatches and self.source.separator != " "
        if not n_matches and set(line.texts) & set(DASHES):  # units of dimensionless quantities
            return False
        starts_with_value = count_values(line.types[:1]) > 0 or CellType.DATE in line.types[:3]
        return n_matches >= n_mismatches or starts_with_value

    def find_regular_rows(self) -> int:
        """Return the start of the first three consecutive regular rows, or of the longest run."""
        longest_run: list[int] = []
        content = filter(self._has_content, self.indices[:_MAX_MARGIN_LINES])
        for is_regular, run in groupby(content, self._is_regular_row):
            if is_regular:
                longest_run = max(longest_run, list(islice(run, 3)), key=len)
            if len(longest_run) == 3:
                break
        return (longest_run or self.sample_indices)[0]

    def scan_upwards(self, start: int) -> tuple[int, dict[int, list[str]]]:
        """From the row at ``start``, return the first data row and the header lines above it."""
        headers: dict[int, list[str]] = {}
        n_unclassified = 0
        for index in filter(self._has_content, reversed(range(start))):
            header = self._align_header(index)
            if not headers and self._is_possible_row(index):
                start = index
            elif header and not (headers and self._is_regular_row(index)):
                headers[index] = header
            elif headers or n_unclassified == _MAX_UNCLASSIFIED_LINES:
                break
            else:
                n_unclassified += 1
        return start, headers

    def find_last_row(self) -> int:
        margin = self.indices[:-_MAX_MARGIN_LINES:-1]
        return next(filter(self._is_possible_row, filter(self._has_content, margin)), margin[-1])

    def find_commented_headers(self, start: int) -> dict[int, list[str]]:
        headers = {}
        for index in filter(self.source.is_comment, reversed(range(start))):
            if header := self._align_header(index):
                headers[index] = header
            elif re.search(r"\w", self.source.get_text(index)):
                break
        return headers

    def _align_header(self, index: int) -> list[str]:
        """Return a line's cells aligned with the columns, or [] if they cannot be a header."""
        line = self.source.parse_line(index)
        names = line.texts.copy()
        while names and not names[-1]:
            names.pop()
        n_labels = line.types.count(CellType.LABEL)
        if 2 * sum(map(bool, names)) < self.n_filled or not n_labels or len(set(names)) < 2:
            return []
        if len(names) > self.width:  # then read_columns rejects the rows as too short
            is_prose = self.source.separator == " " or self.source.is_comment(index)
            return [] if is_prose or 2 * n_labels < len(names) else names
        has_unnamed_cells = any(any(row.texts[len(names) :]) for row in self.rows)
        if len(line.texts) == self.width or not has_unnamed_cells:
            return names
        if len(names) == self.width - 1 and self._is_first_column_unnamed(names[0]):
            return ["", *names]
        return []

    def _is_first_column_unnamed(self, first_name: str) -> bool:
        """Detect R's row names, or timestamps that the separator " " splits in two."""
        second_types = {row.types[1] for row in self.rows}
        if all(row.types[0] is CellType.DATE for row in self.rows):
            if second_types == {CellType.TIME}:
                return self.source.separator == " "
            return not any(map(infer_time_unit, re.split(r"[\W_]+", first_name)))
        texts = [row.texts[0] for row in self.rows]
        if len(set(texts)) < len(texts):
            return False
        if self.source.get_text(median_high(self.sample_indices)).startswith('"'):
            return True
        is_counter = all(map(str.isdecimal, texts)) and texts == sorted(texts, key=int)
        return is_counter and (second_types == {CellType.DATE} or not infer_time_unit(first_name))

    def is_header(self, index: int, names: Sequence[str]) -> bool:
        """Return whether the first line is a header, although it could be a data row."""
        line = self.source.parse_line(index)
        _, n_mismatches = self._count_matches(line)
        positions = [str(position) for position in range(self.width + 1)]
        if n_mismatches or not self.value_columns or set(names) & set(line.texts) - set(positions):
            return True
        is_positions = line.texts in (positions[:-1], positions[1:], ["", *positions[:-2]])
        integers = [int(text) for text in line.texts if text.isdecimal() and len(text) < 10]
        is_consecutive = len(integers) > 3 and set(np.diff(integers)) == {1}  # such as years
        return (is_positions or is_consecutive) and self.rows.count(line) < 2
