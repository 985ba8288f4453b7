"""Draw a result on a matplotlib Axes."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from matplotlib.patches import FancyArrowPatch
lazy from matplotlib.ticker import MaxNLocator

from .network import Link, Network
from .significance import Significance

MAX_HORIZONTAL_LABELS = 10  # with more nodes, the labels are rotated so that they do not overlap
_ARROW_CURVATURE = 0.14  # separates the two arrows of a pair, and the line between them
_LINK_COLOR = "#0072B2"
_NODE_COLOR = "#777777"
_SAME_STEP_STYLE: dict[str, Any] = {"color": "#999999", "linestyle": "-"}
_AMBIGUOUS_STYLE: dict[str, Any] = {"color": "#D55E00", "linestyle": "--"}


def plot_lag_profile(
    result: Significance, ax: Axes | None = None, *, step: float = 1, **line_options: Any
) -> Axes:
    """Plot the transfer entropy at each lag, with the 5% threshold of the scan as a black line.

    Parameters
    ----------
    result
        The result of :func:`scan_lags`.
    ax
        The Axes to draw on. By default, that of a new pyplot figure.
    step
        The duration of one time step, by which the lags are multiplied.
    **line_options
        Passed to ``Axes.plot``, such as ``color``.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(result, Significance):
        raise TypeError(f"result must be a Significance, not {type(result).__name__}")
    ax = ax or _create_axes()
    order = result.lags.argsort()
    style: dict[str, Any] = {"marker": "o", "clip_on": False} | line_options
    ax.plot(result.lags[order] * step, result.profile[order], **style)
    threshold = result.threshold()
    if np.isfinite(threshold):
        ax.axhline(threshold, color="black", linewidth=1, zorder=3)
    title = " → ".join(map(format_label, result.direction.split(" → ")))
    ax.set(title=title, xlabel="lag", ylabel=f"TE ({result.units})")
    ax.set_ylim(0, 1.1 * ax.dataLim.ymax or None)
    ax.ticklabel_format(axis="y", style="plain")
    ax.xaxis.set_major_locator(
        MaxNLocator(6, steps=[1, 2, 5, 10], integer=step % 1 == 0, min_n_ticks=1)
    )
    return ax


def plot_network(
    network: Network,
    ax: Axes | None = None,
    *,
    step: float = 1,
    labels: Mapping[Any, str] | None = None,
) -> Axes:
    """Draw the series on a circle, and each link as an arrow to its target.

    An arrow is labelled with its lag, and is thicker for a larger effect. ``same_step_pairs`` are
    grey lines without an arrow, and ``ambiguous_pairs`` are dashed orange ones.

    Parameters
    ----------
    network
        The result of :func:`network`.
    ax, step
        As in :func:`plot_lag_profile`.
    labels
        The text to show in place of a series' name, by name.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not isinstance(network, Network):
        raise TypeError(f"network must be a Network, not {type(network).__name__}")
    ax = ax or _create_axes()
    n_nodes = len(network.names)
    positions = dict(zip(network.names, 1j * np.exp(-2j * np.pi * np.arange(n_nodes) / n_nodes)))
    for name, point in positions.items():
        ax.plot(*_get_coordinates(point), "o", color=_NODE_COLOR, markersize=8)
        label = str((labels or {}).get(name, name))
        _draw_node_label(ax, label, point, is_radial=n_nodes > MAX_HORIZONTAL_LABELS)

    width_scale = min(2, 12 / n_nodes)
    for name_pairs, style in (
        (network.same_step_pairs, _SAME_STEP_STYLE),
        (network.ambiguous_pairs, _AMBIGUOUS_STYLE),
    ):
        for name_pair in name_pairs:
            ends = np.array([positions[name] for name in name_pair])
            ax.plot(ends.real, ends.imag, linewidth=0.6 * width_scale, zorder=0, **style)
    _draw_links(ax, network.links, positions, step, width_scale)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), aspect="equal")
    ax.set_axis_off()
    return ax


def format_label(text: str) -> str:
    """Return ``text`` in a form that matplotlib draws literally, and in its position."""
    return isolate_right_to_left(escape_mathtext(text))


def escape_mathtext(text: str) -> str:
    """Escape dollar signs, so that matplotlib does not parse ``text`` as mathtext."""
    return text.replace("$", r"\$")


def isolate_right_to_left(text: str) -> str:
    """Enclose ``text`` in left-to-right marks if it has right-to-left characters.

    The Unicode bidirectional algorithm would otherwise swap two such names around an arrow, or a
    name and the number that follows it.
    """
    if {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, text)):
        return text
    return f"\N{LEFT-TO-RIGHT MARK}{text}\N{LEFT-TO-RIGHT MARK}"


def _create_axes() -> Axes:
    return pyplot.figure(layout="constrained").add_subplot()


def _draw_links(
    ax: Axes,
    links: Sequence[Link],
    positions: Mapping[Any, complex],
    step: float,
    width_scale: float,
) -> None:
    max_effect = max((link.effective for link in links), default=0)
    occupied = list(positions.values())
    for link in links:
        start, end = positions[link.source], positions[link.target]
        arrow = FancyArrowPatch(
            _get_coordinates(start),
            _get_coordinates(end),
            connectionstyle=f"arc3,rad={_ARROW_CURVATURE}",
            arrowstyle="-|>",
            mutation_scale=14,
            shrinkA=7,
            shrinkB=7,
            linewidth=0.7 + width_scale * max(link.effective, 0) / (max_effect or 1),
            color=_LINK_COLOR,
        )
        ax.add_artist(arrow)
        occupied.append(_find_label_position(start, end, occupied))
        background = {"boxstyle": "round,pad=0.08", "color": "white"}
        ax.text(
            *_get_coordinates(occupied[-1]),
            f"{link.lag * step:g}",
            ha="center",
            va="center",
            size=10,
            bbox=background,
        )


def _draw_node_label(ax: Axes, name: str, point: complex, is_radial: bool) -> None:
    """Draw ``name`` outside the circle: along the radius if ``is_radial``, else horizontally."""
    side = int(np.sign(round(point.real, 6)))
    text_options: dict[str, Any] = {"ha": ("right", "center", "left")[side + 1], "va": "center"}
    # A temporary hyphen lets textwrap break a line after an underscore.
    wrapped = textwrap.fill(name.replace("_", "_-"), 14)
    text = escape_mathtext(re.sub("_(\n?)-", r"_\1", wrapped))
    if is_radial:
        text_options["ha"] = "right" if side < 0 else "left"
        text_options["rotation"] = np.angle(point * (side or 1), deg=True)
        text_options["rotation_mode"] = "anchor"
    elif side == 0:
        text_options["va"] = "bottom" if point.imag > 0 else "top"
    ax.annotate(
        text,
        _get_coordinates(point),
        _get_coordinates(8 * point),
        textcoords="offset points",
        **text_options,
    )


def _find_label_position(start: complex, end: complex, occupied: Sequence[complex]) -> complex:
    """Return the point nearest the arrow's midpoint that is far enough from ``occupied``."""
    fractions = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26])
    candidates = start + (end - start) * (
        fractions - 2j * _ARROW_CURVATURE * fractions * (1 - fractions)
    )
    clearances = abs(np.subtract.outer(candidates, occupied)).min(axis=1)
    return candidates[np.minimum(clearances, 0.25).argmax()]


def _get_coordinates(point: complex) -> tuple[float, float]:
    return point.real, point.imag
