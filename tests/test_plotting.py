import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.patches import FancyArrowPatch
from matplotlib.textpath import text_to_path

import telib
from telib.plotting import plot_lag_profile, plot_network


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def series(rng):
    a, b, c = rng.normal(size=(3, 500))
    return {"a": a, "b": b + np.roll(a, 2), "c": c + a}


def get_title(ax):
    """The report's style moves the title to the left."""
    return ax.get_title(matplotlib.rcParams["axes.titlelocation"])


def get_segments(ax):
    return [line for line in ax.lines if len(line.get_xydata()) == 2]


def test_lag_profile_has_sorted_lags_and_the_threshold(ax, series):
    result = telib.scan_lags(series["a"], series["b"], [3, 1, 2], base=2, rng=0)
    assert plot_lag_profile(result, ax, step=0.5) is ax
    profile, threshold = ax.lines
    np.testing.assert_array_equal(profile.get_xdata(), [0.5, 1, 1.5])
    np.testing.assert_array_equal(profile.get_ydata(), result.profile[[1, 2, 0]])
    assert threshold.get_ydata()[0] == result.threshold()
    assert (get_title(ax), ax.get_ylabel()) == ("source → target", "TE (bits)")


def test_lag_profile_omits_an_infinite_threshold(ax, series):
    result = telib.surrogate_test(np.zeros(500), series["b"], n_surrogates=5, rng=0)
    assert len(plot_lag_profile(result, ax).lines) == 1


def test_threshold_above_the_profile_is_within_the_limits(ax, series):
    result = telib.scan_lags(series["b"], series["a"], [1, 2], rng=0)
    assert result.profile.max() < result.threshold() < plot_lag_profile(result, ax).get_ylim()[1]


def test_network_has_arrows_for_links_and_lines_for_same_step_pairs(ax, series):
    network = telib.network(series, [1, 2], alpha=0.001, rng=0)
    assert plot_network(network, ax, step=10, labels={"c": "$c"}) is ax
    a, b, c = (line.get_xydata()[0] for line in ax.lines[:3])
    (arrow,) = (artist for artist in ax.get_children() if isinstance(artist, FancyArrowPatch))
    assert np.linalg.norm(arrow.get_path().vertices[0] - a) < 0.1
    assert np.linalg.norm(arrow.get_path().vertices[-2] - b) < 0.2
    (segment,) = get_segments(ax)
    np.testing.assert_array_equal(segment.get_xydata(), [a, c])
    assert [text.get_text() for text in ax.texts] == ["a", "b", r"\$c", "20"]


def test_ambiguous_pair_is_a_dashed_line(ax, rng):
    a, b, flips_a, flips_b = rng.random((4, 1000)) < [[0.5], [0.5], [0.2], [0.2]]
    for t in range(1, 1000):
        a[t], b[t] = b[t - 1] ^ flips_a[t], a[t - 1] ^ flips_b[t]
    plot_network(telib.network({0: a, 1: b}, [1], rng=0), ax)
    assert [line.get_linestyle() for line in get_segments(ax)] == ["--"]


def test_default_axes_is_on_a_new_pyplot_figure(series):
    network = telib.network(series, [2], rng=0)
    axes = telib.plot_network(network), telib.plot_lag_profile(network.links[0].test)
    assert [ax.figure.number for ax in axes] == pyplot.get_fignums()[-2:]
    pyplot.close("all")


@pytest.mark.parametrize("plot", [plot_lag_profile, plot_network])
def test_other_type_of_result_is_rejected(plot):
    with pytest.raises(TypeError, match=r"must be a .*, not list"):
        plot([0.1, 0.2])


@pytest.mark.parametrize(("source", "target"), [("א", "זרם"), ("م", "تدفق")])
def test_arrow_points_at_a_right_to_left_target(ax, series, source, target):
    def get_glyph_positions(text):
        glyphs, *_ = text_to_path.get_glyphs_with_font(get_font(findfont("DejaVu Sans")), text)
        return {glyph: index for index, (glyph, *_) in enumerate(glyphs)}  # from left to right

    network = telib.network({source: series["a"], target: series["b"]}, [2], rng=0)
    positions = get_glyph_positions(get_title(plot_lag_profile(network.links[0].test, ax)))
    source_x, arrow_x, target_x = (
        min(positions[glyph] for glyph in get_glyph_positions(text))
        for text in (source, "→", target)
    )
    assert source_x < arrow_x < target_x
