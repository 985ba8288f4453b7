"""The matplotlib style that the report and the book share."""

import logging
from pathlib import Path
from typing import Any

# The log message about building the font cache would be stored as a cell's output.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

import matplotlib.style  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

from ..plotting import escape_mathtext as escape_mathtext  # noqa: E402

# The Okabe-Ito palette. Each colour has its own line style and marker.
FORWARD = {"color": "#0072B2", "linestyle": "-", "marker": "o"}
REVERSE = {"color": "#D55E00", "linestyle": "--", "marker": "s"}
THIRD = {"color": "#009E73", "linestyle": "-.", "marker": "^"}
NEUTRAL = {"color": "#777777", "linestyle": ":", "marker": "d"}
EXACT: dict[str, Any] = {"color": "black", "linewidth": 1, "zorder": 3}

FIGURE_WIDTH_INCHES = 6.4

matplotlib.style.use(Path(__file__).with_name("telib.mplstyle"))


def create_panels(rows: int = 1, columns: int = 1, *, height: float = 3.2, **options: Any) -> Any:
    """Return a figure of the book's width, and its axes."""
    figure = Figure(figsize=(FIGURE_WIDTH_INCHES, height))
    return figure, figure.subplots(rows, columns, **options)


def draw_vertical_line(ax: Axes, x: float, label: str = "") -> None:
    """Draw a vertical reference line at ``x``, with ``label`` above the axes."""
    ax.axvline(x, color="#999999", linewidth=0.8, linestyle=":", zorder=0)
    position = {"xy": (x, 1), "xycoords": ("data", "axes fraction"), "ha": "center", "va": "bottom"}
    ax.annotate(label, color="#555555", fontsize=9.5, **position)  # type: ignore[arg-type]


def add_legend(figure: Figure, ax: Axes, columns: int = 5) -> None:
    """Add the legend of ``ax`` below the axes, where it overlaps no data."""
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
