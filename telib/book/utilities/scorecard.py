"""Summaries of the stored verdicts and figures, for the scorecard and the front page."""

from collections import Counter

from IPython.display import display

from .claims import VERDICT_COLOURS, Role, build_badge
from .stored_outputs import Book, Cell, collect_verdicts, get_figure_metadata, get_image_output
from .text import Html, build_element, display_html, display_table, format_subscripts

COUNTED_ROLES: tuple[Role, ...] = "central", "supporting"


def count_verdicts(book: Book) -> dict[Role, Counter[str]]:
    """Count the verdicts on the papers' claims by role. Omit a role that has no claims."""
    records = [record for _, record in collect_verdicts(book) if not record.ours]
    counts = {
        role: Counter(record.verdict for record in records if record.role == role)
        for role in COUNTED_ROLES
    }
    return {role: count for role, count in counts.items() if count}


def format_verdict_counts(book: Book) -> str:
    sentences = []
    for role, count in count_verdicts(book).items():
        terms = [f"{count[verdict]} {verdict}" for verdict in VERDICT_COLOURS if count[verdict]]
        sentences.append(f"The papers' {count.total()} {role} claims: {', '.join(terms)}.")
    return " ".join(sentences)


def show_verdict_counts(book: Book) -> None:
    counts = count_verdicts(book)
    rows = [
        [build_badge(verdict), *(count[verdict] for count in counts.values())]
        for verdict in VERDICT_COLOURS
    ]
    total_row = ["all", *(count.total() for count in counts.values())]
    display_table(["verdict", *(f"{role} claims" for role in counts)], [*rows, total_row])


def show_claims(book: Book, paper: int, *roles: Role) -> None:
    _show_summaries(
        [
            record.build_summary(f"{page}.html#{record.anchor}")
            for page, record in collect_verdicts(book)
            if record.where.startswith(f"Paper {paper},") and record.role in roles
        ]
    )


def show_findings(book: Book) -> None:
    _show_summaries(
        [
            record.build_summary(f"{page}.html#{record.anchor}")
            for page, record in collect_verdicts(book)
            if record.ours
        ]
    )


def build_figure_index(book: Book) -> dict[tuple[int, int], Html]:
    """Map each (paper, figure number) to a link to the first figure that reproduces it."""
    index: dict[tuple[int, int], Html] = {}
    for page, cells in book.items():
        for cell in filter(get_image_output, cells):
            for paper, figure_number in cell["metadata"].get("reproduces", []):
                figure = get_figure_metadata(cell)
                bold_text = figure["caption"].split("**")[1]
                title = format_subscripts(bold_text.rstrip(".").replace("$", ""))
                link = build_element("a", title, href=f"{page}.html#{figure['name']}")
                index.setdefault((paper, figure_number), link)
    return dict(sorted(index.items()))


def show_stored_outputs(book: Book, *names: str) -> None:
    """Display the outputs of the cells with these ids or figure names. Skip unknown ``names``."""
    for name in names:
        cell = _find_cell(book, name)
        if cell is None:
            continue
        for output in cell["outputs"]:
            display(output["data"], raw=True, metadata=output["metadata"])


def _find_cell(book: Book, name: str) -> Cell | None:
    for cells in book.values():
        for cell in cells:
            if name in (cell.get("id"), get_figure_metadata(cell).get("name")):
                return cell
    return None


def _show_summaries(summaries: list[Html]) -> None:
    if summaries:
        display_html(*(build_element("p", summary, class_="claim") for summary in summaries))
    else:
        display_html(build_element("p", "None."))
