import numpy as np
import pytest

from telib.book.utilities.estimates import estimate_mean
from telib.book.utilities.figures import add_legend, create_panels, format_plotted_data, plot_band
from telib.book.utilities.mobile_layout import create_mobile_figure


def compute_band_minimum(runs):
    _, ax = create_panels()
    plot_band(ax, range(runs.shape[1]), runs)
    return ax.collections[0].get_paths()[0].vertices[:, 1].min()


def test_band_is_positive_only_for_nonnegative_runs(rng):
    skewed = rng.random((8, 5)) ** 12
    assert estimate_mean(skewed).low.min() < 0 < compute_band_minimum(skewed)
    signed = rng.normal(size=(8, 5))
    assert compute_band_minimum(signed) == estimate_mean(signed).low.min()
    assert compute_band_minimum(100 + signed) == pytest.approx(
        estimate_mean(100 + signed).low.min(), abs=0.02
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 2)])
def test_mobile_figure_stacks_panels_without_clipping(rng, shape):
    figure, axes = create_panels(*shape, height=4, sharex=True, sharey=True, squeeze=False)
    for ax in axes.flat:
        ax.plot(rng.random((4, 5)), label=[f"lattice {k}" for k in range(5)])
        ax.set(title="a title that is too long for a phone, at $T = 2 + 3$", ylabel="TE")
        ax.label_outer()
    add_legend(figure, ax)
    original_data = format_plotted_data(figure)

    mobile_figure = create_mobile_figure(figure)
    mobile_figure.draw_without_rendering()
    assert format_plotted_data(figure) == original_data
    assert len(figure.legends) == len(mobile_figure.legends) == 1
    assert format_plotted_data(mobile_figure).split() == original_data.split()
    assert np.all(np.diff([ax.get_position().y0 for ax in mobile_figure.axes]) < 0)
    assert {ax.get_ylabel() for ax in mobile_figure.axes} == {"TE"}
    bounding_box = mobile_figure.get_tightbbox()
    assert 0 <= bounding_box.x0 < bounding_box.x1 <= mobile_figure.get_figwidth()
