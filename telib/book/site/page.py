"""The parse_html HTML of a page, for post-processing before Sphinx writes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

from ..utilities.stored_outputs import Cell, read_cells


@dataclass(frozen=True)
class Page:
    body: BeautifulSoup
    cells: list[Cell]
    output_directory: Path
    root_url: str  # the site's root, relative to this page

    @classmethod
    def from_context(cls, app: Sphinx, page_name: str, context: dict[str, Any]) -> Self:
        body = parse_html(context["body"])
        return cls(body, read_page_cells(app, page_name), Path(app.outdir), context["content_root"])


def read_page_cells(app: Sphinx, page_name: str) -> list[Cell]:
    """Return the cells of the page's source notebook, or [] if the source is not a notebook."""
    path = Path(app.srcdir, f"{page_name}.ipynb")
    return read_cells(path) if path.is_file() else []


def parse_html(markup: str) -> BeautifulSoup:
    return BeautifulSoup(markup, "html.parser")
