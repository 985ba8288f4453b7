"""Generate an HTML page for each source file of telib, and links to those pages."""

import ast
import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from .. import utilities
from ..utilities.text import Html, build_element
from .page import Page, parse_html

PROJECT_ROOT = Path(__file__).parents[3]


def generate_source_pages(_app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    for file in _list_source_files():
        text = (PROJECT_ROOT / file).read_text(encoding="utf-8")
        code = highlight(text, PythonLexer(), HtmlFormatter(linespans="line"))
        body = build_element("section", build_element("h1", file), Html(code), class_="source-file")
        yield f"code/{file}", {"title": file, "body": body}, "page.html"


class SourceFiles(SphinxDirective):
    """A directive that lists the source files by directory."""

    def run(self) -> list[nodes.Node]:
        links_by_directory: dict[str, list[str]] = {}
        for file in _list_source_files():
            directory, _, name = file.rpartition("/")
            links_by_directory.setdefault(directory, []).append(
                build_element("a", name, href=f"../code/{file}.html")
            )
        items = (
            build_element("li", build_element("code", f"{directory}/"), " ", Html(", ".join(links)))
            for directory, links in sorted(links_by_directory.items())
        )
        return [nodes.raw("", build_element("ul", *items), format="html")]


def resolve_source_link(_domain: str, info: dict[str, str]) -> str | None:
    url = _get_source_url(f"{info['module']}.{info['fullname']}")
    return url and f"../{url}"


def add_source_links(page: Page) -> None:
    """In each collapsed cell, link to the telib code that it calls, except ``utilities``."""
    blocks = {block: block.get_text() for block in page.body.select("div.cell_input")}
    page_code = "\n".join(cell["source"] for cell in page.cells if "outputs" in cell)
    qualified_names = dict(_parse_imports(page_code))
    for block, code in blocks.items():
        if "import " in code:
            continue
        links = []
        for name in dict.fromkeys(re.findall(r"(?<![\w.])([\w.]+)[(,)]", code)):
            imported_name, dot, attribute = name.partition(".")
            origin = qualified_names.get(imported_name, "")
            if not origin.startswith("telib.") or origin.startswith(utilities.__name__):
                continue
            if url := _get_source_url(origin + dot + attribute):
                links.append(
                    build_element("a", build_element("code", name), href=page.root_url + url)
                )
        if links and block.find_parent("details"):
            block.append(
                parse_html(
                    build_element("p", "Source of ", Html(", ".join(links)), class_="source-links")
                )
            )


def _list_source_files() -> list[str]:
    return sorted(
        path.relative_to(PROJECT_ROOT).as_posix() for path in PROJECT_ROOT.glob("telib/**/*.py")
    )


def _parse_imports(code: str) -> Iterator[tuple[str, str]]:
    for node in ast.parse(code).body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{node.module}.{alias.name}"


def _get_source_url(dotted_name: str) -> str | None:
    """Return the URL of the definition of ``dotted_name``, or None if it is not in telib."""
    try:
        obj = inspect.unwrap(pkgutil.resolve_name(dotted_name))
        file = Path(inspect.getfile(obj)).relative_to(PROJECT_ROOT).as_posix()
        return f"code/{file}.html#line-{max(inspect.getsourcelines(obj)[1], 1)}"
    except AttributeError, TypeError, ValueError, OSError:
        return None
