"""Display text and tables as notebook outputs, in both HTML and plain text."""

import html
import re
from collections.abc import Iterable, Sequence
from typing import Any

from IPython.display import display

from ...report.markup import Html, build_element, build_table, escape_html, format_number

__all__ = [
    "Html",
    "build_element",
    "display_html",
    "display_table",
    "display_text",
    "format_number",
    "format_subscripts",
]

_PLAIN_TEXT_REPLACEMENTS = {
    "</t[dh]><t[dh]>": " | ",
    "</(p|li|tr|summary)>|<br>": "\n",
    "<sub>": "_",
    "<[^>]*>": "",
}


def format_subscripts(text: str) -> Html:
    """Convert a suffix such as that of N_min to ``<sub>``. Do not apply it to user input."""
    return Html(re.sub(r"_([A-Za-z]+)", r"<sub>\1</sub>", escape_html(text)))


def display_html(*parts: Html, data: dict[str, Any] | None = None) -> None:
    markup = build_element("div", *parts, class_="computed tex2jax_ignore mathjax_ignore")
    plain_text = str(markup)
    for pattern, replacement in _PLAIN_TEXT_REPLACEMENTS.items():
        plain_text = re.sub(pattern, replacement, plain_text)
    plain_text = html.unescape(plain_text).strip()
    display({"text/html": str(markup), "text/plain": plain_text, **(data or {})}, raw=True)


def display_text(*paragraphs: Any) -> None:
    display_html(*(build_element("p", paragraph) for paragraph in paragraphs if paragraph))


def display_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    display_html(build_element("div", build_table(header, rows), style="overflow-x: auto"))
