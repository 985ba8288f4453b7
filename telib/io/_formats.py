"""Load text, compressed text, a worksheet or a Parquet table, within the size limits."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from compression import zstd
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
lazy import pyarrow.parquet as pq

from ._errors import Option, ReadError
from ._patterns import normalize_name
from ._text_table import MAX_BYTES, TextTable, check_limit

MAX_CELLS = 10**7  # of a worksheet or a Parquet table
WORKBOOK_SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
PARQUET_SUFFIXES = ".parquet", ".pq"
FORMAT_ERRORS = (
    *(OSError, EOFError, CalamineError, pa.ArrowException),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError),
)
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
_UTF16_START = re.compile(rb"\xff\xfe|\xfe\xff|([^\0]\0){4}")


def load_text(path: Path, encoding: str) -> TextTable:
    with _open_binary(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path.name} is over the limit of {MAX_BYTES:,} bytes when decompressed")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8").read()
    except UnicodeError, LookupError:
        text = None
    if text is not None and "\0" not in text[:1000].partition("\n")[0]:
        data = text.removeprefix("\ufeff").encode()
        del text
        return TextTable(data)
    if b"\0" in data and not _UTF16_START.match(data):
        suffixes = ", ".join([*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *_DECOMPRESSORS, ".zip"])
        raise ValueError(
            f"{path.name} is a binary file: export the table as CSV, or as one of {suffixes}"
        )
    raise ReadError(
        t"{path.name} is not {encoding or 'UTF-8'} text: save it as CSV UTF-8, or set its "
        t"encoding, such as {Option('encoding', 'cp1252')} or {Option('encoding', 'utf-16')}"
    )


def _open_binary(path: Path) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        return _DECOMPRESSORS.get(suffix, io).open(path, "rb")
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
        if len(names) != 1:
            raise ValueError(f"{path.name} has {len(names)} files, not 1: extract the table")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # encrypted, or an unsupported compression method
            raise zipfile.BadZipFile(error) from None


def load_worksheet(path: Path, sheet: str) -> tuple[TextTable, np.ndarray]:
    """Return a sheet as delimited text, and a mask of its cells that are stored as numbers."""
    if zipfile.is_zipfile(path):
        _check_workbook_size(path)
    with CalamineWorkbook.from_path(path) as workbook:
        names = workbook.sheet_names
        if sheet:
            matches = [name for name in names if normalize_name(sheet) == normalize_name(name)]
            matches = matches or [name for i, name in enumerate(names, 1) if str(i) == sheet]
        else:
            metadata = workbook.sheets_metadata
            matches = [item.name for item in metadata if item.visible == SheetVisibleEnum.Visible]
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in matches)
        # Among several sheets, one with a single column holds notes.
        tables = list(islice((s for s in sheets if s.width > 1 or len(matches) == 1), 2))
        if len(tables) != 1:
            choices = ", ".join(map(repr, names))
            raise ReadError(t"{path.name}: set {Option('sheet')} to one of {choices}")
        rows = tables[0].to_python(skip_empty_area=False)
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=";", lineterminator="\n").writerows(
        map(_format_cell, row) for row in rows
    )
    is_number = np.array([[type(cell) in (int, float) for cell in row] for row in rows])
    return TextTable(buffer.getvalue().encode(), separator=";"), is_number


def _format_cell(cell: object) -> str:
    return repr(cell).removesuffix(".0") if type(cell) is float else " ".join(str(cell).split())


def _check_workbook_size(path: Path) -> None:
    """Check before loading, which allocates every empty cell up to a sheet's last one."""
    with zipfile.ZipFile(path) as archive:
        check_limit(sum(part.file_size for part in archive.filelist), MAX_BYTES, "bytes unpacked")
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:(([A-Z]+)(\d+))', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(corner[2])))
                check_limit(width * int(corner[3]), MAX_CELLS, f"cells up to {corner[1].decode()}")


def load_parquet(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        check_limit(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        batches, n_bytes = [], 0
        for batch in file.iter_batches(batch_size=10_000):
            batches.append(batch)
            n_bytes += batch.nbytes
            check_limit(n_bytes, MAX_BYTES, "or more bytes unpacked")
        return pa.Table.from_batches(batches, file.schema_arrow)


def format_parquet_column(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Use Python for durations, which Arrow casts to bare integers, and types it cannot cast."""
    if not pa.types.is_duration(cells.type):
        with suppress(pa.ArrowException):
            return cells.cast(pa.string())
    texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
    return pa.chunked_array([texts], pa.string())
