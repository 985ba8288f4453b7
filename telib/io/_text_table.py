"""Split delimited text into numbered lines, and the lines into cells."""

import csv
import re
from collections import defaultdict
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ._patterns import (
    COMMENT,
    NULL_TEXTS,
    SPREADSHEET_ERROR,
    CellType,
    classify_cell,
    count_values,
    match_texts,
)

MAX_BYTES = 10**8
MAX_LINES = 3 * 10**7
MAX_LINE_LENGTH = 130_000  # below the csv module's field limit
_SAMPLE_SIZE = 50
_SEPARATORS = "\t;|, "  # on a tie the first wins: commas and spaces also occur inside cells
_UNCLOSED_QUOTE = 'line {} opens a quote (") that it does not close: remove or close it'


class Line(NamedTuple):
    texts: list[str]
    types: list[CellType]


def check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ValueError(f"the file has {count:,} {unit}, over the limit of {limit:,}")


class TextTable:
    """Delimited text. Each of ``lines`` keeps its line break, and those inside quoted cells."""

    def __init__(self, data: bytes, separator: str = "") -> None:
        self.lines, self.line_numbers = _split_lines(data)
        self.has_quotes = b'"' in data  # without quotes, Arrow can use a faster parser
        self.separator = separator = separator or self._detect_separator()
        # A data row starts like a comment if its first cell is an error, such as #N/A or #Fault.
        self.error_row_pattern = (
            rf'^\s*"?({SPREADSHEET_ERROR}"?[{separator}](.*[\d#]|[\s{separator}]*$)'
            rf"|#[^\s\d#][^{separator}]*[{separator}][-\s]*\d[-\s\d.,{separator}]*$)"
        )

    def sample_lines(self) -> list[int]:
        """Return evenly spread indices of lines that are neither blank nor comments."""
        indices = []
        for start, stop in pairwise(np.linspace(0, len(self.lines), _SAMPLE_SIZE + 1, dtype=int)):
            for index in range(start, stop)[:_SAMPLE_SIZE]:
                text = self.get_text(index)
                if text.strip(_SEPARATORS) and not re.match(COMMENT, text):
                    indices.append(index)
                    break
        return indices

    def _detect_separator(self) -> str:
        """Score each separator by the lines of equal width and the share of values it yields."""
        scores: dict[tuple[str, int], float] = defaultdict(float)
        for separator, index in product(_SEPARATORS, self.sample_lines()):
            cells = _split_cells(self.get_text(index), separator)
            if len(cells) > 1:
                types = [classify_cell(cell) for cell in cells[:_SAMPLE_SIZE] if cell]
                scores[separator, len(cells)] += 1 + 4 * count_values(types) / max(len(types), 1)
        return max(scores, key=scores.__getitem__)[0] if scores else ","

    def get_text(self, index: int) -> str:
        text = self.lines[index].as_py().rstrip("\n")
        if len(text) > MAX_LINE_LENGTH:
            raise ValueError(
                f"line {self.line_numbers[index]} exceeds {MAX_LINE_LENGTH:,} characters: each "
                "series must be a column, and each quote must be closed"
            )
        return text

    def is_comment(self, index: int) -> bool:
        text = self.get_text(index)
        return bool(re.match(COMMENT, text) and not re.match(self.error_row_pattern, text))

    def parse_line(self, index: int) -> Line:
        """Return the cells of a line, without its comment marker."""
        text = self.get_text(index)
        if self.is_comment(index):
            text = re.sub(r"^\s*(#+|%+|//)", "", text)
        if self.separator == " ":
            text = text.replace("\t", " ")
        cells = _split_cells(text, self.separator)
        return Line(cells, list(map(classify_cell, cells)))

    def classify_lines(self, header_indices: list[int]) -> np.ndarray:
        """Return masks of the blank lines, comments, header copies and rows of empty cells."""
        # Filter by the first byte after any quote, because matching every line is slow.
        _, offsets, data = self.lines.buffers()
        starts = np.frombuffer(offsets, np.int32)[:-1]
        data = np.frombuffer(data, np.uint8)
        if self.has_quotes:
            starts = starts + (data[starts] == ord('"'))
        first_bytes = data.take(starts)
        is_prefix = np.isin(np.arange(256), [*b'#%/" \t\n,;|', *first_bytes[header_indices]])
        is_candidate = is_prefix.take(first_bytes)
        texts = self.lines.filter(is_candidate)
        is_blank = match_texts(texts, rf'^[\s"{self.separator}]*$')
        is_comment = match_texts(texts, COMMENT).copy()
        is_comment[is_comment] = ~match_texts(texts.filter(is_comment), self.error_row_pattern)
        is_empty_row = is_blank & (self.separator != " ")
        is_empty_row[is_empty_row] = match_texts(texts.filter(is_empty_row), f"[{self.separator}]")
        is_header = pc.is_in(texts, self.lines.take(pa.array(header_indices, pa.int32())))
        masks = np.zeros((4, len(self.lines)), bool)
        masks[:, np.flatnonzero(is_candidate)] = is_blank, is_comment, is_header, is_empty_row
        return masks

    def read_columns(self, is_row: np.ndarray, width: int) -> list[pa.ChunkedArray]:
        line_numbers = self.line_numbers[is_row]
        span = slice(is_row.argmax(), is_row.argmax() + len(line_numbers))
        rows = self.lines[span] if is_row[span].all() else self.lines.filter(is_row)
        # A quoted cell may span several lines, unless those lines are data rows themselves.
        for row in np.flatnonzero(np.diff(self.line_numbers, append=np.int32(0))[is_row] != 1):
            lines = rows[row].as_py().split("\n")
            if sum(line.count(self.separator) >= width - 1 for line in lines) > 1:
                raise ValueError(_UNCLOSED_QUOTE.format(line_numbers[row]))
        if self.separator == " ":
            cells = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows))
            rows = pc.binary_join_element_wise(pc.binary_join(cells, " "), "\n", "")
        try:
            return self._parse_csv(rows, width)
        except pa.ArrowInvalid:
            self._check_rows(rows, line_numbers, width)
            raise

    def _parse_csv(self, rows: pa.StringArray, width: int) -> list[pa.ChunkedArray]:
        _, offsets, data = rows.buffers()
        start, stop = np.frombuffer(offsets, np.int32)[[rows.offset, rows.offset + len(rows)]]
        names = [str(index) for index in range(width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data[start:stop]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=self.has_quotes),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=list(NULL_TEXTS),
                strings_can_be_null=True,
            ),
        )
        if len(table) != len(rows):
            raise pa.ArrowInvalid('an unclosed quote (") joins several rows: remove or close it')
        return table.columns

    def _check_rows(self, rows: pa.StringArray, line_numbers: np.ndarray, width: int) -> None:
        """Name the line that Arrow rejects. A short row is not padded: any cell may be absent."""
        separator = self.separator
        unquoted = pc.replace_substring_regex(rows, f'(^|[{separator}])"([^"]|"")*"', r"\1_")
        is_unclosed = match_texts(unquoted, f'(^|[{separator}])"')
        if is_unclosed.any():
            raise ValueError(_UNCLOSED_QUOTE.format(line_numbers[is_unclosed.argmax()]))
        n_cells = pc.count_substring(unquoted, separator).to_numpy() + 1
        if (is_invalid := n_cells != width).any():
            row = is_invalid.argmax()
            raise ValueError(
                f"line {line_numbers[row]} does not have the table's {width} cells, but "
                f"{n_cells[row]}: write NA for a missing value, start a comment with #, and quote "
                f"any cell that contains the separator {separator!r}"
            )


def _split_cells(text: str, separator: str) -> list[str]:
    text = text.replace("\n", " ").strip(" ")
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _split_lines(data: bytes) -> tuple[pa.StringArray, np.ndarray]:
    """Return a zero-copy view of the lines, and their numbers from 1."""

    def view_lines(offsets: np.ndarray) -> pa.StringArray:
        return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data)))

    if not data.endswith(b"\n"):
        data += b"\n"
    is_line_break = np.frombuffer(data, np.uint8) == ord("\n")
    n_lines = int(np.count_nonzero(is_line_break))
    check_limit(n_lines, MAX_LINES, "lines")
    offsets = np.zeros(n_lines + 1, np.int32)
    np.add(np.flatnonzero(is_line_break), 1, out=offsets[1:], casting="unsafe")
    line_numbers = np.arange(1, n_lines + 1, dtype=np.int32)
    if b'"' not in data:
        return view_lines(offsets), line_numbers
    # Join the lines from an opening quote to the next unpaired quote.
    is_quote = np.frombuffer(data, np.uint8) == ord('"')
    unpaired = np.flatnonzero(np.logical_xor.reduceat(is_quote, offsets[:-1]))
    texts = view_lines(offsets).take(unpaired)
    opens_quote = match_texts(texts, r'(^|[\t;|, ])"([^"]|"")*$') & ~match_texts(texts, COMMENT)
    is_start = np.ones(n_lines + 1, bool)
    for (first, last), is_opening in zip(pairwise(unpaired), opens_quote):
        if is_opening and is_start[first]:
            is_start[first + 1 : last + 1] = False
    return view_lines(offsets[is_start]), line_numbers[is_start[:-1]]
