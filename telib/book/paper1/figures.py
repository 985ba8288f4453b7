"""Figures shared by the Ising chapters."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ... import exact
from ..._core.jit import Array
from ..utilities.figures import (
    EXACT,
    FORWARD,
    NEUTRAL,
    REVERSE,
    THIRD,
    add_legend,
    assign_graded_styles,
    create_panels,
    draw_vertical_line,
    plot_band,
)
from .observables import Results
from .peaks import locate_peak
from .temperatures import CRITICAL_MASK, PLOT_MASK, T_C, T

Formula = Callable[[float], float]


def plot_curve(ax: Axes, runs: Array, mask: Array = PLOT_MASK, **style: Any) -> None:
    """Plot ``runs[run, mask]`` against ``T[mask]``. An empty ``ax`` also gets T_c and a label."""
    if not ax.lines:
        draw_vertical_line(ax, T_C, "$T_c$")
        ax.set_xlabel("temperature $T$")
    plot_band(ax, T[mask], runs[:, mask], **style)


def plot_by_size(
    ax: Axes, results: Results, name: str, mask: Array = PLOT_MASK, formula: Formula | None = None
) -> None:
    """Plot ``results[size][name]`` for each size, and the infinite lattice's ``formula``."""
    for k, (size, style) in enumerate(assign_graded_styles(list(results))):
        # Marker sizes decrease, so that coinciding curves all stay visible.
        marker_size = np.interp(k, [0, len(results)], [3.4, 1.4])
        plot_curve(
            ax, results[size][name], mask, label=f"$L$ = {size}", markersize=marker_size, **style
        )
    if formula:
        temperatures = np.sort(np.append(np.linspace(T[mask].min(), T[mask].max(), 70), T_C))
        ax.plot(temperatures, [formula(t) for t in temperatures], label="exact, $L = ∞$", **EXACT)


def plot_full_and_critical_ranges(
    results: Results,
    labels: Mapping[str, str],
    formulas: Mapping[str, Formula] | None = None,
    **axes_options: Any,
) -> Figure:
    """Plot a row for each name in ``labels``: ``PLOT_MASK`` left, ``CRITICAL_MASK`` right.

    On the right, an open circle marks each curve at its size's crossover temperature.
    """
    formulas = formulas or {}
    figure, axes = create_panels(len(labels), 2, height=0.7 + 2.4 * len(labels), squeeze=False)
    for (full_ax, critical_ax), (name, label) in zip(axes, labels.items()):
        for ax, mask in (full_ax, PLOT_MASK), (critical_ax, CRITICAL_MASK):
            plot_by_size(ax, results, name, mask, formulas.get(name))
            ax.set(ylabel=label, **axes_options)
        _mark_crossovers(critical_ax, results, name)
    add_legend(figure, axes[0, 1], 3 if formulas else 5)
    return figure


def plot_susceptibility(results: Results) -> Figure:
    labels = {"χ": "susceptibility $χ$", "χ from |m|": "$χ$ from $|m|$"}
    return plot_full_and_critical_ranges(results, labels, yscale="log")


def plot_static_measures(results: Results) -> Figure:
    labels = {"covariance": "covariance of A and G", "MI": "MI of A and G (nats)"}
    formulas = {"covariance": exact.ising_covariance, "MI": exact.ising_mutual_information}
    return plot_full_and_critical_ranges(results, labels, formulas)


def plot_each_direction(results: Results) -> Figure:
    labels = {name: f"{name} (nats)" for name in ("TE G → A", "TE A → G")}
    return plot_full_and_critical_ranges(results, labels)


def plot_both_directions(result: Mapping[str, Array], size: int, lag: int) -> Figure:
    figure, axes = create_panels(1, 2)
    for ax, mask in zip(axes, (PLOT_MASK, CRITICAL_MASK)):
        plot_curve(ax, result["TE G → A"], mask, label="G → A", markersize=4, **FORWARD)
        plot_curve(ax, result["TE A → G"], mask, label="A → G", **REVERSE)
        ax.set_ylabel(f"TE at lag {lag}, $L$ = {size} (nats)")
    add_legend(figure, axes[0])
    return figure


def plot_te_into_a(ax: Axes, result: Mapping[str, Array]) -> None:
    for name, style in ("G", FORWARD), ("B", THIRD), ("A", NEUTRAL):
        plot_curve(ax, result[f"from {name}"], PLOT_MASK, label=f"{name} → A", **style)
    ax.set_ylabel("TE at lag 1 (nats)")
    ax.legend()


def plot_lattices(spins: Array, temperatures: list[float]) -> Figure:
    """Plot an image of ``spins[temperature, row, column]`` for each of ``temperatures``."""
    # The lattice is periodic, so a circular shift can move A, B and G to the centre.
    shift = spins.shape[1] // 2 - 1
    figure, axes = create_panels(1, len(temperatures), height=2.5)
    for ax, lattice, temperature in zip(axes, np.roll(spins, shift, (1, 2)), temperatures):
        ax.imshow(lattice, cmap=ListedColormap(["#26323c", "#e6e9ec"]), vmin=-1, vmax=1)
        ax.set_title(f"$T$ = {temperature:.2f}")
        ax.set_axis_off()
        _label_sites(ax, shift)
    return figure


def _mark_crossovers(ax: Axes, results: Results, name: str) -> None:
    crossovers = [locate_peak(result["χ"].mean(axis=0)) for result in results.values()]
    heights = [
        np.interp(t, T, result[name].mean(axis=0))
        for t, result in zip(crossovers, results.values())
    ]
    marker_style = {"markersize": 9, "fillstyle": "none", "color": REVERSE["color"], "zorder": 4}
    ax.plot(crossovers, heights, "o", label="crossover", **marker_style)  # type: ignore[arg-type]


def _label_sites(ax: Axes, shift: int) -> None:
    colour = REVERSE["color"]
    label_offsets = {"A": (-22, 12), "B": (18, 18), "G": (22, -12)}
    for index, (name, offset) in enumerate(label_offsets.items(), start=shift):
        ax.plot(index, index, "s", color=colour, markersize=2.5)
        ax.annotate(
            name,
            (index, index),
            offset,
            textcoords="offset points",
            ha="center",
            va="center",
            bbox={"boxstyle": "circle, pad=0.15", "fc": "white", "ec": colour},
            arrowprops={"arrowstyle": "-", "color": colour, "shrinkA": 0},
        )
