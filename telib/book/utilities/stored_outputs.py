"""Read verdict records and figures from the stored outputs of a directory of notebooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from .claims import MIME_TYPE, VerdictRecord

CHAPTERS = "ising", "amended_ising", "erc_difference", "random_transition", "sample_size"
SUMMARY_PAGES = "scorecard", "index"  # these read the outputs of the other notebooks
_EDITABLE_INSTALL_BOOK_DIRECTORY = Path(__file__).parents[3] / "book"
Cell = dict[str, Any]
Book = dict[str, list[Cell]]  # cells by page name, with CHAPTERS first


def read_book(directory: str | Path = "") -> Book:
    """Read the notebooks in ``directory``, which is the notebooks' ``folder`` parameter.

    If it is empty, search the working directory, ``./book`` and the book of an editable install.
    """
    if directory:
        candidates = [Path(directory)]
    else:
        candidates = [Path(), Path("book"), _EDITABLE_INSTALL_BOOK_DIRECTORY]
    for candidate in candidates:
        paths = {path.stem: path for path in sorted(candidate.glob("[!.]*.ipynb"))}
        if paths.keys() >= set(CHAPTERS):
            pages = dict.fromkeys([*CHAPTERS, *paths])
            return {page: read_cells(paths[page]) for page in pages if page not in SUMMARY_PAGES}
    raise FileNotFoundError(
        f"folder={str(directory)!r} must be a directory that contains the executed notebooks "
        f"{', '.join(CHAPTERS)}; searched {', '.join(repr(str(path)) for path in candidates)}"
    )


def read_cells(path: Path) -> list[Cell]:
    try:
        return nbformat.read(path, 4).cells
    except ValueError as error:
        raise ValueError(f"{path} is not a notebook: {error}") from error


def read_records(cells: list[Cell]) -> Iterator[VerdictRecord]:
    for cell in cells:
        for output in cell.get("outputs", []):
            if MIME_TYPE in output.get("data", {}):
                yield VerdictRecord.from_dict(output["data"][MIME_TYPE])


def collect_verdicts(book: Book) -> list[tuple[str, VerdictRecord]]:
    """Return (page, record) for each claim. Of records with the same claim, keep the first."""
    verdicts: dict[str, tuple[str, VerdictRecord]] = {}
    for page, cells in book.items():
        records = list(read_records(cells))
        has_error = any("ename" in output for cell in cells for output in cell.get("outputs", []))
        if page in CHAPTERS and (has_error or not records):
            problem = "an error output" if has_error else "no verdict records"
            raise ValueError(f"{page}.ipynb has {problem}: execute it to completion")
        for record in records:
            verdicts.setdefault(record.claim, (page, record))
    return list(verdicts.values())


def get_figure_metadata(cell: Cell) -> dict[str, str]:
    """Return the name and caption of the figure of ``cell``, or {} if it has none."""
    return cell["metadata"].get("mystnb", {}).get("figure", {})


def get_image_output(cell: Cell) -> dict[str, Any]:
    """Return the first output of ``cell`` that contains a PNG image, or {} if it has none."""
    for output in cell.get("outputs", []):
        if "image/png" in output.get("data", {}):
            return output
    return {}
