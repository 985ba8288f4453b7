"""Lay out a figure for a mobile screen, with a smaller width and the same font size."""

import copy
import math
import re
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

MOBILE_WIDTH_INCHES = 3.8  # a 10-point font is then 12 pixels high in a 360-pixel viewport
_MAX_TEXT_WIDTH_INCHES = 3.0  # for a panel's titles and x label
_MAX_PANEL_HEIGHT_INCHES = 2.5
_MAX_STACKED_PANELS = 3  # a longer row contains thumbnails, and is wrapped into several columns


def create_mobile_figure(original: Figure) -> Figure:
    """Return a copy of ``original`` at ``MOBILE_WIDTH_INCHES``, with its panels stacked."""
    figure = copy.deepcopy(original)
    FigureCanvasAgg(figure)
    figure.set_figwidth(MOBILE_WIDTH_INCHES)
    panels = [ax for ax in figure.axes if ax.get_subplotspec()]
    if any(_get_subplot_spec(ax).get_gridspec().ncols > 1 for ax in panels):
        _stack_panels(figure, panels)
    for text in figure.texts:
        _wrap_text(text, MOBILE_WIDTH_INCHES * figure.dpi)
    for ax in panels:
        texts = [child for child in ax.get_children() if isinstance(child, Text)]
        titles = [text for text in texts if text not in ax.texts]
        for text in [*titles, ax.xaxis.label]:
            _wrap_text(text, _MAX_TEXT_WIDTH_INCHES * figure.dpi)
    for legend in list(figure.legends):
        _fit_legend(figure, legend)
    return figure


def _get_subplot_spec(ax: Axes) -> Any:
    return ax.get_subplotspec()


def _stack_panels(figure: Figure, panels: list[Axes]) -> None:
    specs = list(dict.fromkeys(map(_get_subplot_spec, panels)))  # twin axes share a SubplotSpec
    n_original_rows, n_original_columns = specs[0].get_gridspec().get_geometry()
    n_columns = math.ceil(n_original_columns / _MAX_STACKED_PANELS)
    n_rows = math.ceil(len(specs) / n_columns)
    grid = figure.add_gridspec(n_rows, n_columns)
    for ax in panels:
        _restore_shared_labels(ax)
    for ax in panels:
        ax.set_subplotspec(grid[specs.index(_get_subplot_spec(ax))])
        # Constrained layout starts from a colour bar's current position, and fails if that is
        # far from its panel.
        for artist in [*ax.images, *ax.collections]:
            if artist.colorbar:
                artist.colorbar.ax.set_position(ax.get_position().shrunk(0.05, 1))
                artist.colorbar.ax.set_in_layout(True)
    panel_height = min(figure.get_figheight() / n_original_rows, _MAX_PANEL_HEIGHT_INCHES)
    figure.set_figheight(n_rows * panel_height)


def _restore_shared_labels(ax: Axes) -> None:
    """On each shared axis of ``ax``, show tick labels and copy the nearest sibling's axis label."""
    spec = _get_subplot_spec(ax)
    for axis_name, shared_axes, tick_option in [
        ("xaxis", ax.get_shared_x_axes(), "labelbottom"),
        ("yaxis", ax.get_shared_y_axes(), "labelleft"),
    ]:
        axis = getattr(ax, axis_name)
        siblings = [other for other in shared_axes.get_siblings(ax) if _get_subplot_spec(other)]
        if any(_get_subplot_spec(other) != spec for other in siblings):
            axis.set_tick_params(**{tick_option: True})
            siblings.sort(key=lambda other: abs(_get_subplot_spec(other).num1 - spec.num1))
            labels = (getattr(other, axis_name).get_label_text() for other in siblings)
            axis.set_label_text(next(filter(None, labels), ""))


def _fit_legend(figure: Figure, legend: Any) -> None:
    """Recreate ``legend`` with the most columns that fit, and add its height to ``figure``."""
    handles = legend.legend_handles
    labels = [text.get_text() for text in legend.texts]
    title = legend.get_title().get_text()
    for n_columns in range(len(labels), 0, -1):
        figure.legends.remove(legend)  # after deepcopy, legend.remove() acts on the original figure
        legend = figure.legend(
            handles, labels, title=title, loc="outside lower center", ncols=n_columns
        )
        if legend.get_window_extent().width < figure.bbox.width:
            break
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


def _wrap_text(text: Text, max_width_pixels: float) -> None:
    """Insert line breaks between words, but never inside a ``$...$`` formula."""
    wrapped = ""
    line = ""
    for word in re.findall(r"\s*(?:\$[^$]*\$|\S)+", text.get_text()):
        text.set_text(line + word)
        if line and text.get_window_extent().width > max_width_pixels:
            wrapped += f"{line}\n"
            line = word.lstrip()
        else:
            line += word
    text.set_text(wrapped + line)
