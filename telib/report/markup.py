"""Build HTML. Every value is escaped, unless it is an instance of ``Html``."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


class Html(str):
    """Trusted markup, which is not escaped again."""


def escape_html(value: Any) -> Html:
    if isinstance(value, Html):
        return value
    # Notebook viewers parse text between two dollar signs as math, but not across elements.
    return Html(html.escape(str(value)).replace("$", "<span>$</span>"))


def build_element(name: str, *children: Any, **attributes: str) -> Html:
    """Return the element ``name``. The keyword ``class_`` sets the attribute ``class``."""
    attribute_text = "".join(
        f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items()
    )
    return Html(f"<{name}{attribute_text}>{''.join(map(escape_html, children))}</{name}>")


def build_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Html:
    head = build_element(
        "thead", build_element("tr", *(build_element("th", cell) for cell in header))
    )
    body = (build_element("tr", *(build_element("td", cell) for cell in row)) for row in rows)
    return build_element("table", head, build_element("tbody", *body), class_="table")


def round_significant(value: float, digits: int) -> float:
    """Round ``value`` to ``digits`` significant digits."""
    return float(f"{value:.{digits}g}")


def format_number(value: float, digits: int = 3) -> str:
    """Format ``value`` to ``digits`` significant digits, with no exponent or negative zero."""
    rounded = round_significant(round(value, 9), digits)
    return f"{rounded:z,.9f}".rstrip("0").rstrip(".").replace("-", "−")
