"""Render a report as one self-contained HTML file, with no scripts or network requests."""

import base64
import html
import io
import warnings
from pathlib import Path

import matplotlib

from .components import Chart, Section
from .markup import Html, build_element
from .sections import Report

_FIGURE_WIDTH_INCHES = 4.2  # keeps the fonts legible on a mobile screen
# The browser renders the text, so any Unicode name works. A fixed salt makes the ids reproducible.
_SVG_RC_PARAMS = {"svg.fonttype": "none", "svg.hashsalt": "telib"}


def render_page(report: Report) -> str:
    stylesheet = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    head = build_element(
        "head",
        Html('<meta charset="utf-8">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html('<link rel="icon" href="data:,">'),
        build_element("title", Html(html.escape(report.analysis.title))),
        build_element("style", Html(stylesheet)),
    )
    main = build_element(
        "main", build_element("h1", report.analysis.title), *map(_render_section, report.sections)
    )
    document = build_element("html", head, build_element("body", main), lang="en")
    return f"<!DOCTYPE html>\n{document}\n"


def _render_section(section: Section) -> Html:
    figure = [_render_chart(section.chart)] if section.chart else []
    return build_element("section", build_element("h2", section.title), *figure, *section.blocks)


def _render_chart(chart: Chart) -> Html:
    buffer = io.BytesIO()
    chart.figure.set_figwidth(_FIGURE_WIDTH_INCHES)
    with matplotlib.rc_context(_SVG_RC_PARAMS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        chart.figure.savefig(buffer, format="svg", metadata={"Date": None})
    data_url = f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    image = Html(build_element("img", src=data_url, alt=chart.alt_text).removesuffix("</img>"))
    caption = build_element("figcaption", build_element("strong", chart.title), " ", chart.caption)
    return build_element("figure", image, caption)
