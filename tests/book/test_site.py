"""Browser tests of the built site, in a mobile viewport."""

import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

import telib

PROJECT_ROOT = Path(__file__).parents[2]
SITE_DIRECTORY = PROJECT_ROOT / "_build" / "html"
PAGES = sorted(
    path.stem for suffix in ("ipynb", "md") for path in PROJECT_ROOT.glob(f"book/*.{suffix}")
)
RIGHT_EDGE = "getBoundingClientRect().right"
expect.set_options(timeout=30_000)


@pytest.fixture
def open_page(mobile_page, site_url):
    def navigate_to_page(name):
        mobile_page.goto(f"{site_url}/book/{name}.html")
        wait_for_layout(mobile_page)

    return navigate_to_page


def wait_for_layout(page):
    page.wait_for_selector("body.layout-complete")


def find_elements(page, selector, condition):
    """Return the first 80 characters of each element ``e`` for which ``condition`` is true."""
    script = f"all => all.filter(e => {condition}).map(e => (e.alt ?? e.textContent).slice(0, 80))"
    return page.eval_on_selector_all(f"article :is({selector})", script)


def wait_for_visible_target(page):
    """Wait until the URL fragment's target is in the viewport and not occluded."""
    page.wait_for_function(
        """() => {
            const target = document.querySelector(":target");
            const box = target?.getBoundingClientRect();
            const top = box && document.elementFromPoint(box.left + 30, box.top + 12);
            return top && top.closest("article") && !document.querySelector("dialog[open]");
        }"""
    )


@cache
def read_built_file(path):
    return (SITE_DIRECTORY / unquote(path).lstrip("/")).read_bytes()


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_accessibly_without_broken_links_or_overflow(
    mobile_page, site_url, open_page, name
):
    open_page(name)
    mobile_page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    mobile_page.evaluate("fitContent()")

    assert not find_elements(
        mobile_page, ".math:not(:has(mjx-container)), mjx-merror, mjx-mtext[style*=red]", 1
    )
    assert not find_elements(mobile_page, "p:not(:has(code))", "e.innerText.includes('$')")
    assert not find_elements(mobile_page, "mjx-container", "e.tabIndex >= 0")
    assert not find_elements(mobile_page, "summary", "e.ariaLabel || !e.innerText.trim()")

    assert not find_elements(mobile_page, "img", "e.alt.split(' ').length < 8 || !e.naturalWidth")
    assert not find_elements(
        mobile_page, "img", "!e.closest('figure')?.querySelector('figcaption')"
    )
    # At 200 dpi, a 10-point font is 28 image pixels high. Require at least 11 CSS pixels.
    assert not find_elements(
        mobile_page, "img", "e.checkVisibility() && 28 * e.width / e.naturalWidth < 11"
    )

    for link in mobile_page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"):
        if link.startswith(site_url):
            url = urlsplit(link)
            assert not url.fragment or f'id="{url.fragment}"'.encode() in read_built_file(
                url.path
            ), link
            assert read_built_file(url.path)

    assert mobile_page.evaluate("document.documentElement.scrollWidth") <= 360
    content_selector = "p, img, li, h1, h2, td, th, summary, mjx-math"
    assert not find_elements(mobile_page, content_selector, f"e.{RIGHT_EDGE} > 360")
    assert not find_elements(
        mobile_page, "pre, table", "e.clientWidth && e.scrollWidth > e.clientWidth + 1"
    )
    assert not find_elements(
        mobile_page, ".math", f"e.querySelector('mjx-math').{RIGHT_EDGE} > e.{RIGHT_EDGE} + 1"
    )
    assert not find_elements(mobile_page, "mjx-math", "e.style.zoom && e.style.zoom < 0.6")
    assert not find_elements(
        mobile_page, ".highlight-bash", "/papermill book\\//.test(e.textContent)"
    )

    mobile_page.set_viewport_size({"width": 1280, "height": 800})
    mobile_page.add_style_tag(content="pre { white-space: pre !important }")
    assert not find_elements(mobile_page, ".cell_input pre", "e.scrollWidth > e.clientWidth")


@pytest.mark.parametrize("medium", ["screen", "print"])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_verdicts_have_sufficient_contrast(mobile_page, open_page, scheme, medium):
    mobile_page.emulate_media(color_scheme=scheme, media=medium)
    open_page("erc_difference")
    if medium == "print":
        mobile_page.evaluate("dispatchEvent(new Event('beforeprint'))")
    contrasts = mobile_page.eval_on_selector_all(
        ".computed :is(td, th, li, p, summary, .verdict), figcaption p",
        """(elements, isPrint) => elements.map(element => {
            const computeBrightness = rgb =>
                rgb.match(/\\d+/g).slice(0, 3).reduce((a, b) => a + +b, 0) / 3;
            const text = computeBrightness(getComputedStyle(element).color);
            if (isPrint) return 255 - text;
            let background = element;
            while (getComputedStyle(background).backgroundColor.startsWith("rgba"))
                background = background.parentElement;
            return Math.abs(text - computeBrightness(getComputedStyle(background).backgroundColor));
        })""",
        medium == "print",
    )
    assert min(contrasts) > 120
    assert mobile_page.locator(".claim p").first.is_visible() == (medium == "print")


def test_scorecard_link_opens_expanded_verdict(mobile_page, site_url):
    mobile_page.goto(f"{site_url}/index.html")
    mobile_page.wait_for_url("**/book/index.html")
    mobile_page.locator(".primary-toggle:visible").click()
    mobile_page.locator("nav.bd-links").get_by_role("link", name="Scorecard").click()
    mobile_page.locator("article .claim a[href^=random_transition]").last.click()
    mobile_page.wait_for_url("**/random_transition.html#claim-*")
    wait_for_layout(mobile_page)
    wait_for_visible_target(mobile_page)
    expect(mobile_page.locator(":target")).to_contain_text("We require", use_inner_text=True)


def test_each_front_page_finding_links_to_an_anchor(mobile_page, open_page):
    open_page("index")
    findings = mobile_page.locator("#what-we-found-besides li")
    assert (
        findings.count()
        == findings.filter(has=mobile_page.locator("a[href*='.html#']")).count()
        > 0
    )
    findings.last.locator("a").first.click()
    mobile_page.wait_for_url(lambda url: "index" not in url)
    wait_for_layout(mobile_page)
    wait_for_visible_target(mobile_page)


def test_sidebar_closes_after_section_link_click(mobile_page, open_page):
    open_page("ising")
    mobile_page.locator(".secondary-toggle:visible").click()
    mobile_page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
    wait_for_visible_target(mobile_page)


@pytest.mark.parametrize(
    ("query", "expected_url"),
    [
        ("Fig. 19", "erc_difference.html#erc-"),
        ("ordinal", "primer.html#"),
        ("inconclusive", "scorecard.html"),
    ],
)
def test_search_ranks_expected_url_in_top_five(mobile_page, open_page, query, expected_url):
    open_page("index")
    mobile_page.locator(".search-button__button:visible").first.click()
    mobile_page.locator("input[type=search]:visible").fill(query)
    mobile_page.keyboard.press("Enter")
    expect(mobile_page.locator(".search-summary")).to_contain_text("finished")
    result_urls = mobile_page.eval_on_selector_all("ul.search a", "links => links.map(a => a.href)")
    assert [link for link in result_urls[:5] if expected_url in link], result_urls


def test_collapsed_cell_links_to_function_source(mobile_page, open_page):
    open_page("ising")
    collapsed_cell = mobile_page.locator(
        "details:has(.source-links):has-text('plotting code')"
    ).first
    collapsed_cell.locator("summary").click()
    link = collapsed_cell.locator(".source-links a").first
    name = link.inner_text().split(".")[-1]
    link.click()
    expect(mobile_page.locator(":target")).to_contain_text(f"def {name}(")


def test_source_links_exclude_book_utilities(mobile_page, open_page):
    open_page("ising")
    urls = mobile_page.eval_on_selector_all(".source-links a", "links => links.map(a => a.href)")
    assert urls
    assert not [url for url in urls if "telib/book/utilities/" in url]


def test_each_copied_api_example_executes(mobile_page, open_page):
    mobile_page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_page("api")
    buttons = mobile_page.locator("article .doctest .copybtn").all()
    assert len(buttons) >= 20
    for button in buttons:
        button.dispatch_event("click")
        example = mobile_page.evaluate("navigator.clipboard.readText()")
        assert "telib" in example
        exec(example, {})


def test_downloaded_notebook_executes_with_source_archive(mobile_page, open_page, tmp_path):
    open_page("ising")
    for link in mobile_page.locator(".install a").all():
        with mobile_page.expect_download() as download:
            link.click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    commands = mobile_page.locator(".install + div pre").inner_text().replace("\\\n", "")
    install_command, run_command = map(shlex.split, commands.strip().splitlines())

    # The dependencies are already installed. PYTHONPATH gives the archive's telib precedence.
    offline_options = ["--no-index", "--no-deps", "--no-build-isolation", "--target", "installed"]
    subprocess.run(
        [sys.executable, "-m", *install_command, *offline_options], cwd=tmp_path, check=True
    )
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    print_path_command = [sys.executable, "-c", "import telib; print(telib.__file__)"]
    assert str(tmp_path) in subprocess.check_output(print_path_command, text=True, **options)
    subprocess.run([sys.executable, "-m", *run_command], check=True, **options)
    assert "claim-" in (tmp_path / "out.ipynb").read_text(encoding="utf-8")


def test_footer_links_to_citation_and_licence(mobile_page, open_page):
    open_page("methods")
    mobile_page.get_by_role("link", name="code, citation and licence", exact=True).click()
    expect(mobile_page.locator("article blockquote")).to_contain_text(
        f"version {telib.__version__}"
    )
    expect(mobile_page.locator("article")).to_contain_text("Permission is hereby granted")
