import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from telib.book.utilities import scorecard, stored_outputs
from telib.book.utilities.claims import VerdictRecord

PROJECT_ROOT = Path(__file__).parents[3]
# Each is a notebook with one verdict cell of `ising`, as that version of telib stored it.
VERSION_1 = Path(__file__).with_name("version_1.json")  # telib 0.1.0
VERSION_2 = Path(__file__).with_name("version_2.json")  # telib 0.3.0
ERROR_OUTPUT = '{"output_type": "error", "ename": "ValueError", "evalue": "", "traceback": []}'


@pytest.fixture(scope="module")
def book():
    return stored_outputs.read_book(PROJECT_ROOT / "book")


@pytest.fixture
def version_1_directory(tmp_path):
    for name in stored_outputs.CHAPTERS:
        text = VERSION_1.read_text(encoding="utf-8").replace("The susceptibility", name)
        (tmp_path / f"{name}.ipynb").write_text(text, encoding="utf-8")
    return tmp_path


def test_figure_index_covers_all_32_paper_figures(book):
    expected = [
        (paper, index + 1) for paper, n_figures in [(1, 24), (2, 8)] for index in range(n_figures)
    ]
    assert list(scorecard.build_figure_index(book)) == expected


def test_claims_and_keys_are_unique(book):
    claims = [(page, record) for page in book for record in stored_outputs.read_records(book[page])]
    assert stored_outputs.collect_verdicts(book) == claims
    assert len({(page, record.key) for page, record in claims}) == len(claims) >= 30


def test_stored_scorecard_links_to_every_verdict(book):
    page = str(stored_outputs.read_cells(PROJECT_ROOT / "book" / "scorecard.ipynb"))
    links = re.findall(r'href="(\w+)\.html#(claim-[^"]+)"', page)
    assert Counter(links) == Counter(
        (name, record.anchor) for name, record in stored_outputs.collect_verdicts(book)
    )


def test_front_page_has_one_output_per_referenced_cell():
    cells = stored_outputs.read_cells(PROJECT_ROOT / "book" / "index.ipynb")
    quoting_cells = [cell for cell in cells if "show_stored_outputs(" in cell.source]
    assert quoting_cells
    for cell in quoting_cells:
        assert len(cell.outputs) == cell.source.count('"') // 2


def test_readme_numbers_match_stored_outputs(book):
    """Every number in a README result must occur on one of the pages that it links to."""
    results = (PROJECT_ROOT / "README.md").read_text(encoding="utf-8").split("## Results")[1]
    verdict_counts, *other_results = (
        " ".join(item.split()) for item in results.split("\n## ")[0].split("\n- ")[1:]
    )
    assert verdict_counts.startswith(scorecard.format_verdict_counts(book))
    for item in other_results:
        pages = [PROJECT_ROOT / page for page in re.findall(r"\]\((book/[\w.]+)", item)]
        quoted_numbers = extract_numbers(re.sub(r"\]\(.*?\)", "", item))
        page_numbers = extract_numbers(" ".join(map(read_page_text, pages)))
        assert quoted_numbers <= page_numbers, item


def extract_numbers(text):
    return set(re.findall(r"\d+(?:[.,]\d+)*%?", text))


def read_page_text(path):
    """Return a Markdown file's text, or the plain text of a notebook's HTML outputs."""
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    outputs = (
        output for cell in stored_outputs.read_cells(path) for output in cell.get("outputs", [])
    )
    return " ".join(
        output.data["text/plain"] for output in outputs if "text/html" in output.get("data", {})
    )


def test_version_1_record_loads_with_all_fields(version_1_directory):
    book = stored_outputs.read_book(version_1_directory)
    claim = "ising peaks near the critical temperature."
    expected = VerdictRecord("susceptibility", claim, "Paper 1, Fig. 1", "inconclusive", ours=False)
    assert stored_outputs.collect_verdicts(book)[0] == ("ising", expected)
    assert (
        scorecard.format_verdict_counts(book) == "The papers' 5 supporting claims: 5 inconclusive."
    )


def test_version_2_record_loads_with_all_fields(tmp_path):
    for name in stored_outputs.CHAPTERS:
        shutil.copy(VERSION_2, tmp_path / f"{name}.ipynb")
    book = stored_outputs.read_book(tmp_path)
    expected = VerdictRecord(
        key="te-peak",
        claim="TE between A and G peaks at the crossover temperature.",
        where="Paper 1, Figs 4-6",
        verdict="reproduced",
        ours=False,
        role="central",
        readings={"our reading": "reproduced", "the crossover taken from |m|": "partly reproduced"},
    )
    assert stored_outputs.collect_verdicts(book) == [("ising", expected)]
    assert scorecard.format_verdict_counts(book) == "The papers' 1 central claims: 1 reproduced."


def test_directory_without_chapters_raises(tmp_path):
    with pytest.raises(FileNotFoundError, match=re.escape(f"folder={str(tmp_path)!r} must be")):
        stored_outputs.read_book(tmp_path)


def test_additional_page_is_included_and_duplicate_is_ignored(version_1_directory):
    shutil.copy(VERSION_1, version_1_directory / "study.ipynb")
    shutil.copy(version_1_directory / "ising.ipynb", version_1_directory / "a_copy.ipynb")
    pages = [
        page
        for page, _ in stored_outputs.collect_verdicts(
            stored_outputs.read_book(version_1_directory)
        )
    ]
    assert pages == [*stored_outputs.CHAPTERS, "study"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("vnd.telib.verdict", "other", "ising.ipynb has no verdict records"),
        ('"outputs": [', f'"outputs": [{ERROR_OUTPUT},', "ising.ipynb has an error output"),
        ('"ours"', '"version": 3, "ours"', "version 3 exceeds the latest supported version, 2"),
        ("{", "", "ising.ipynb is not a notebook"),
    ],
)
def test_incomplete_or_unreadable_chapter_raises(version_1_directory, old, new, message):
    path = version_1_directory / "ising.ipynb"
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        stored_outputs.collect_verdicts(stored_outputs.read_book(version_1_directory))
