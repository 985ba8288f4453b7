"""The data types of a report, and the formatting functions that its sections share."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from .markup import Html, build_element, format_number

CAUSALITY_CAVEAT = (
    "To predict is not to cause: a series that was left out, and that reaches one of these before "
    "the other, would give the same result."
)


class Chart(NamedTuple):
    figure: Figure
    title: str
    caption: str
    alt_text: str


class Section(NamedTuple):
    title: str
    blocks: list[Html]
    chart: Chart | None = None


class Analysis(NamedTuple):
    """The test results as sections. ``findings`` and ``results`` have them as text and as data."""

    title: str
    findings: list[str]
    results: dict[str, Any]
    conclusion: Section
    evidence: Section
    power: Section


def build_paragraphs(*texts: str) -> list[Html]:
    """Return a paragraph for each of ``texts`` that is not empty."""
    return [build_element("p", text) for text in texts if text]


def build_list(items: Iterable[Any]) -> Html:
    return build_element("ul", *(build_element("li", item) for item in items))


def build_finding(headline: str, details: str, has_link: bool) -> Html:
    css_class = "finding found" if has_link else "finding"
    return build_element("p", build_element("strong", headline), " ", details, class_=css_class)


def build_name_cell(*names: str) -> Html:
    """Join ``names`` with arrows. They may wrap anywhere, so that numeric cells need not."""
    elements = [build_element("bdi", name, style="overflow-wrap: anywhere") for name in names]
    return Html(" → ".join(elements))


def format_pvalue(pvalue: float) -> str:
    """Give only a bound below 0.0001, where the null distribution is extrapolated."""
    return format_number(pvalue, 2) if pvalue >= 0.0001 else "<\N{NO-BREAK SPACE}0.0001"


def join_items(items: Iterable[Any]) -> str:
    *leading, last = map(str, items)
    return f"{', '.join(leading)} and {last}" if leading else last


def format_count(count: int, noun: str) -> str:
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"
