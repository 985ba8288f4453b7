"""The sampling diagram and the box plots of Ramos and Macau."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Rectangle

from ..._core.jit import Array
from ..utilities.figures import FORWARD, NEUTRAL, REVERSE, create_panels, draw_vertical_line
from ..utilities.text import format_number
from .evaluation import estimate_geometric_mean
from .experiments import DELAY, Experiment
from .size_search import SizeSearch

BOX_PLOT_SIZES = (20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)  # not from the paper


def plot_sampling_diagram(x: Array, y: Array) -> Figure:
    """Plot source ``x`` and target ``y``, and outline the three windows that the TE uses."""
    figure, (top, bottom) = create_panels(2, height=2.8, sharex=True, sharey=True)
    past_start = 5
    window_width = 10
    low = min(x.min(), y.min()) - 0.05
    high = max(x.max(), y.max()) + 0.05
    for ax, name, series in (top, "X", x), (bottom, "Y", y):
        ax.plot(series, color=NEUTRAL["color"], marker="o", linewidth=0.8)
        ax.set(ylabel=name, yticks=[], ylim=(low - 0.02, high + 0.2))
    windows = [
        (top, past_start, "$X_{t-τ}$", "--", FORWARD["color"]),
        (bottom, past_start, "$Y_{t-τ}$", "--", "black"),
        (bottom, past_start + DELAY, "$Y_t$", "-", "black"),
    ]
    for ax, start, label, linestyle, colour in windows:
        style: Any = {"fill": False, "linestyle": linestyle, "edgecolor": colour, "linewidth": 1.5}
        ax.add_patch(Rectangle((start - 0.5, low), window_width, high - low, **style))
        ax.text(start + window_width / 2, high + 0.03, label, ha="center", va="bottom")
    arrow_start = (past_start + window_width, (low + high) / 2)
    arrow_end = (past_start + DELAY + 2, high)
    arrow_style: Any = {"arrowstyle": "->", "color": FORWARD["color"], "linewidth": 1.5}
    figure.add_artist(
        ConnectionPatch(arrow_start, arrow_end, top.transData, bottom.transData, **arrow_style)
    )
    bottom.set_xlabel(f"time step, with $τ$ = {DELAY}")
    return figure


def plot_boxes(
    search: SizeSearch,
    columns: Sequence[Mapping[str, Experiment]],
    sizes: Sequence[int] = BOX_PLOT_SIZES,
) -> Figure:
    """Return box plots of the TEs and thresholds at ``sizes``, with one panel per experiment.

    Each of ``columns`` maps titles to experiments. Panels are lettered in column-major order, as
    in the paper.
    """
    n_rows = len(columns[0])
    figure, axes = create_panels(
        n_rows, len(columns), height=1 + 2 * n_rows, sharex=True, sharey=True, squeeze=False
    )
    panels = [item for column in columns for item in column.items()]
    legend_handles: dict[str, Any] = {}
    for letter, ax, (title, experiment) in zip(ascii_lowercase, axes.T.flat, panels):
        _draw_panel(ax, search, experiment, sizes)
        ax.set(title=f"({letter}) {title}", xlabel="sample size $N$", ylabel="TE (nats)")
        ax.label_outer()
        for bars in ax.containers:
            if not bars.get_label().startswith("_"):
                legend_handles[bars.get_label()] = bars
    figure.legend(legend_handles.values(), legend_handles, loc="outside lower center", ncols=3)
    return figure


def _draw_panel(ax: Axes, search: SizeSearch, experiment: Experiment, sizes: Sequence[int]) -> None:
    te_values, thresholds = search.simulate_tests(experiment, sizes)
    colour = REVERSE["color"] if experiment.reverse else FORWARD["color"]
    label = "Y → X" if experiment.reverse else "X → Y"
    _draw_boxes(ax, 0.89 * np.array(sizes), te_values, colour, colour + "60", label)
    _draw_boxes(ax, 1.12 * np.array(sizes), thresholds, "#444444", "white", "thresholds")
    ax.set_xscale("log")
    ax.set_xticks([], minor=True)
    if experiment.order == 2:
        # The scale is linear below linthresh, so that a TE of 0 can be plotted.
        ax.set_yscale("symlog", linthresh=1e-4, linscale=0.6)
        ax.set(ylim=(-3e-5, 9), yticks=[0, 1e-3, 1e-2, 0.1, 1])
    else:
        ax.set_xticks(sizes, map(str, sizes))
        ax.set_ylim(0, 2.1)
    if experiment.reverse:
        return
    annotation = "no $N_{min}$ in range"
    if te_values[:, -1].min() > thresholds[:, -1].max():
        min_size = float(estimate_geometric_mean(search.find_log_sizes([experiment])[:, 0]).mean)
        draw_vertical_line(ax, min_size)
        annotation = f"$N_{{min}}$ ≈ {format_number(min_size, 2)}"
    background = {"facecolor": "white", "linewidth": 0, "pad": 1}
    ax.text(
        0.98,
        0.98,
        annotation,
        transform=ax.transAxes,
        ha="right",
        va="top",
        size=10,
        bbox=background,
    )


def _draw_boxes(
    ax: Axes, x: Array, values: Array, edge_colour: str, fill_colour: str, label: str
) -> None:
    """Draw the quartiles of each column of ``values``, with whiskers to its minimum and maximum.

    ``ax.boxplot`` would create many more artists to lay out.
    """
    minimum, q1, median, q3, maximum = np.percentile(values, [0, 25, 50, 75, 100], axis=0)
    style: Any = {"color": edge_colour, "linewidth": 0.9}
    ax.bar(
        x,
        q3 - q1,
        0.2 * x,
        q1,
        color=fill_colour,
        edgecolor=edge_colour,
        linewidth=0.9,
        label=label,
    )
    ax.vlines([*x, *x], [*minimum, *q3], [*q1, *maximum], **style)
    ax.hlines([*minimum, *median, *maximum], np.tile(0.9 * x, 3), np.tile(1.1 * x, 3), **style)
