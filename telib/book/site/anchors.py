"""Register each figure, verdict and section as a link target and a search index entry."""

import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from ..utilities.claims import VERDICT_COLOURS, get_verdict_label
from ..utilities.stored_outputs import Cell, get_figure_metadata, read_records
from .page import read_page_cells


def register_anchors(app: Sphinx, tree: nodes.document) -> None:
    cells = read_page_cells(app, app.env.docname)
    # By default, MyST resolves `page.ipynb#target` only for headings.
    targets = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for target in *tree.ids, *(record.anchor for record in read_records(cells)):
        targets.setdefault(target, (0, target, target))
    # Sphinx's full-text search ignores numbers and links to the top of a page. Index entries
    # have neither limitation.
    entries = [
        ("single", term, target, "main", None)
        for term, target in _generate_index_terms(tree, cells)
    ]
    for record in read_records(cells):  # ranked last, because they are not "main" entries
        label = get_verdict_label(record.verdict, record.ours)
        entries.append(("single", label, record.anchor, "", None))
    tree.append(addnodes.index(entries=entries))


def _generate_index_terms(tree: nodes.document, cells: list[Cell]) -> Iterator[tuple[str, str]]:
    for section in tree.findall(nodes.section):
        for word in re.findall(r"\w{4,}", section[0].astext()):
            yield word, section["ids"][0]
    for cell in cells:
        for _, figure_number in cell["metadata"].get("reproduces", []):
            for word in "Fig.", "Fig", "Figure":
                yield f"{word} {figure_number}", get_figure_metadata(cell)["name"]
    if Path(tree["source"]).stem == "scorecard":
        for verdict in VERDICT_COLOURS:
            yield verdict, next(tree.findall(nodes.section))["ids"][0]
