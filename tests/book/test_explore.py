"""Interactive figures: the stored views, and their rendering in a mobile viewport."""

import base64
import io
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from telib.book import explore
from telib.book.site.sliders import read_interactive_figures
from telib.book.utilities.stored_outputs import read_cells

PROJECT_ROOT = Path(__file__).parents[2]
FIGURES = read_interactive_figures(read_cells(PROJECT_ROOT / "book" / "explore.ipynb"))
LATTICE_FIGURE = "explore-lattice-figure"
parametrize_figures = pytest.mark.parametrize("name", FIGURES)


@pytest.fixture
def page(mobile_page, site_url):
    mobile_page.goto(f"{site_url}/book/explore.html")
    mobile_page.locator("body.layout-complete").wait_for()
    return mobile_page


def assert_view_displayed(figure, name, indices):
    """Assert that the description, aria-valuetext and plot match the view at ``indices``."""
    sliders = FIGURES[name]["sliders"]
    shape = [len(slider["values"]) for slider in sliders]
    description, traces = FIGURES[name]["views"][np.ravel_multi_index(indices, shape)]
    expect(figure.locator(".interactive > p")).to_have_text(description)
    for slider, index in zip(sliders, indices):
        control = figure.get_by_role("slider", name=slider["label"], exact=True)
        expect(control).to_have_attribute("aria-valuetext", slider["values"][index])
    if name == LATTICE_FIGURE:
        expect(figure.locator(".interactive-plot image")).to_have_attribute(
            "href", traces[0]["source"]
        )
    else:
        plotted_values = figure.locator(".interactive-plot").evaluate(
            "plot => plot.data.map(trace => trace.y)"
        )
        assert plotted_values == [trace["y"] for trace in traces]
        expect(figure.locator(".scatterlayer .trace")).to_have_count(len(traces))


def test_image_trace_round_trips_spins(rng):
    spins = rng.choice([-1, 1], (7, 11))
    encoded = explore.build_image_trace(spins)["source"].partition(",")[2]
    assert np.array_equal(Image.open(io.BytesIO(base64.b64decode(encoded))), spins > 0)


@parametrize_figures
def test_every_slider_combination_has_a_view(name):
    view_count = math.prod(len(slider["values"]) for slider in FIGURES[name]["sliders"])
    assert len(FIGURES[name]["views"]) == view_count > 1


@parametrize_figures
def test_arrow_key_increments_each_slider(page, name):
    figure = page.locator(f"#{name}")
    sliders = FIGURES[name]["sliders"]
    indices = [slider["start"] for slider in sliders]
    assert_view_displayed(figure, name, indices)
    figure.get_by_role("slider").first.focus()
    for slider_index in range(len(sliders)):
        page.keyboard.press("ArrowRight")
        indices[slider_index] += 1
        assert_view_displayed(figure, name, indices)
        page.keyboard.press("Tab")


@parametrize_figures
def test_touch_input_sets_each_slider(browser, site_url, name):
    with browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True) as page:
        page.goto(f"{site_url}/book/explore.html")
        figure = page.locator(f"#{name}")
        for control in figure.get_by_role("slider").all():
            box = control.bounding_box()
            assert box["height"] >= 44
            control.tap(position={"x": box["width"] - 2, "y": box["height"] / 2})
        assert_view_displayed(
            figure, name, [len(slider["values"]) - 1 for slider in FIGURES[name]["sliders"]]
        )
        container_box = figure.locator(".interactive").bounding_box()
        assert container_box["x"] + container_box["width"] <= 360
        assert container_box["height"] <= 640, "the plot and its controls must fit in the viewport"


def test_animation_advances_only_between_play_and_pause(page):
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    figure = page.locator(f"#{LATTICE_FIGURE}")
    temperature_index = FIGURES[LATTICE_FIGURE]["sliders"][0]["start"]
    page.clock.run_for(1000)
    assert_view_displayed(figure, LATTICE_FIGURE, [temperature_index, 0])

    figure.get_by_role("button", name="Play").click()
    page.clock.run_for(1000)
    assert_view_displayed(figure, LATTICE_FIGURE, [temperature_index, 8])
    figure.get_by_role("slider", name="Temperature").press("Home")
    page.clock.run_for(1000)
    assert_view_displayed(figure, LATTICE_FIGURE, [0, 16])

    figure.get_by_role("button", name="Pause").press("Enter")
    page.clock.run_for(1000)
    assert_view_displayed(figure, LATTICE_FIGURE, [0, 16])


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_plot_text_has_theme_colour_and_minimum_font_size(page, scheme):
    page.emulate_media(color_scheme=scheme)
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    text_colour = page.locator(".interactive > p").first.evaluate("p => getComputedStyle(p).color")
    labels = page.locator(".interactive-plot text").evaluate_all(
        "all => all.map(e => getComputedStyle(e)).map(s => [s.fill, parseFloat(s.fontSize)])"
    )
    assert {colour for colour, _ in labels} == {text_colour}
    assert min(size for _, size in labels) >= 12


def test_plot_resizes_with_viewport(page):
    plot = page.locator(".interactive-plot").last
    for width in 740, 360:
        page.set_viewport_size({"width": width, "height": 600})
        container_width = plot.evaluate("plot => plot.clientWidth")
        assert 0.6 * width < container_width < width
        expect(plot.locator("svg").first).to_have_attribute("width", str(container_width))


def test_static_images_are_shown_in_print_and_without_javascript(page, browser):
    def count_visible_elements(page):
        return [
            page.locator(f"article {selector}:visible").count()
            for selector in (".interactive", "img")
        ]

    assert count_visible_elements(page) == [3, 0]
    page.emulate_media(media="print")
    assert count_visible_elements(page) == [0, 3]
    with browser.new_page(java_script_enabled=False) as page_without_javascript:
        page_without_javascript.goto(page.url)
        assert count_visible_elements(page_without_javascript) == [0, 3]


def test_page_renders_offline_from_file_url(browser):
    with browser.new_page(offline=True) as page:
        page.goto((PROJECT_ROOT / "_build/html/book/explore.html").as_uri())
        assert_view_displayed(
            page.locator(f"#{LATTICE_FIGURE}"),
            LATTICE_FIGURE,
            [slider["start"] for slider in FIGURES[LATTICE_FIGURE]["sliders"]],
        )


@pytest.mark.parametrize("name", ["explore-lattice", "explore-lags", "explore-threshold"])
def test_fragment_target_is_in_viewport_after_layout_shift(mobile_page, site_url, name):
    mobile_page.goto(f"{site_url}/book/explore.html#{name}")
    mobile_page.locator("body.layout-complete").wait_for()
    heading = mobile_page.locator(f"section:has(#{name}-figure) > h2")
    expect(heading).to_be_in_viewport()


def test_only_explore_page_loads_plotly():
    pages = (PROJECT_ROOT / "_build/html").rglob("*.html")
    pages_with_plotly = [
        path.name for path in pages if "plotly.min.js?v=" in path.read_text("utf-8")
    ]
    assert pages_with_plotly == ["explore.html"]
