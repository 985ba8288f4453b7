"""The report's figures. Panels are stacked vertically, so that any figure width works."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ..io import Recording, Step
from ..network import Network
from ..plotting import (
    MAX_HORIZONTAL_LABELS,
    format_label,
    isolate_right_to_left,
    plot_lag_profile,
    plot_network,
)
from .components import Chart
from .settings import ALPHA
from .study import DirectionResult
from .style import FORWARD, REVERSE, create_panels

MAX_PANELS = 8
_MAX_BLOCKS = 600


def build_lag_chart(directions: Sequence[DirectionResult], step: Step) -> Chart:
    figure, axes = create_panels(len(directions), height=3.9, sharex=True)
    for ax, direction, style in zip(axes, directions, (FORWARD, REVERSE)):
        plot_lag_profile(direction.result, ax, step=step.size, **style)
        names = (_abbreviate_label(name, 17) for name in (direction.source, direction.target))
        ax.set(title=" → ".join(names), xlabel="")
    ax.set_xlabel(f"lag ({format_label(_pluralize_unit(step))})")
    return Chart(
        figure,
        "Transfer entropy (TE) at each lag.",
        f"A point above the black line is significant at {ALPHA:.0%}, after allowing for the "
        "number of lags. Points next to a peak may only echo it. Each panel has its own scale.",
        "Transfer entropy against lag in both directions, each with its significance threshold.",
    )


def build_series_chart(recording: Recording) -> Chart:
    plotted = recording.series.iloc[:, :MAX_PANELS]
    times = recording.times
    if recording.trials:
        times = pd.RangeIndex(len(plotted), name="steps, trial after trial")
    # Min-max decimation: the extremes of each block give the same image, and render faster.
    block_size = math.ceil(len(plotted) / _MAX_BLOCKS)
    block_starts = np.arange(0, len(plotted), block_size)
    figure, axes = create_panels(
        plotted.shape[1], height=0.6 + 1.15 * plotted.shape[1], sharex=True
    )
    for ax, (name, series) in zip(axes, plotted.items()):
        if series.dtype.kind != "f":
            labels = series.cat.categories
            series = series.cat.codes.where(series.notna())
            if len(labels) <= 5:
                ax.set_yticks(range(len(labels)), [_abbreviate_label(label, 8) for label in labels])
        values = series.to_numpy(float)
        extremes = [np.fmin.reduceat(values, block_starts), np.fmax.reduceat(values, block_starts)]
        ax.plot(
            times[block_starts.repeat(2)],
            np.ravel(extremes, "F"),
            color=FORWARD["color"],
            linewidth=0.6,
        )
        ax.set_title(_abbreviate_label(name, 36))
    ax.set_xlabel(_abbreviate_label(times.name, 36))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    if isinstance(times, pd.DatetimeIndex):
        locator = AutoDateLocator(minticks=3, maxticks=6)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    subject = "series" if plotted.shape == recording.series.shape else f"first {MAX_PANELS} series"
    return Chart(
        figure,
        f"The {subject}, as read from the file.",
        "Look for jumps, flat stretches and spikes that are no measurements: each can hide a link "
        "or mimic one.",
        "Each series as a line against time, in a panel of its own.",
    )


def build_network_chart(network: Network, step: Step) -> Chart:
    names = network.names
    caption = (
        f"An arrow points to the series that is predicted. Its number is the best lag, in "
        f"{_pluralize_unit(step)}, and it is thicker for a larger effect."
    )
    if network.same_step_pairs:
        caption += " A grey line joins two series that are related within one step."
    if network.ambiguous_pairs:
        caption += " A dashed line joins two series whose direction cannot be told."
    labels = {}
    max_label_length = 8 if len(names) > MAX_HORIZONTAL_LABELS else 30
    if max(map(len, names)) > max_label_length:
        labels = {name: f"S{number}" for number, name in enumerate(names, start=1)}
        entries = (
            f"{labels[name]}:\N{NO-BREAK SPACE}{isolate_right_to_left(name)}" for name in names
        )
        caption += f" The series are {'; '.join(entries)}."
    figure, ax = create_panels(height=3.9)
    plot_network(network, ax, step=step.size, labels=labels)
    arrows = "; ".join(f"{link.source} to {link.target}" for link in network.links) or "none"
    return Chart(
        figure,
        "Who predicts whom.",
        caption,
        f"A graph of the series, with these arrows: {arrows}.",
    )


def _pluralize_unit(step: Step) -> str:
    return str(Step(2, step.unit)).removeprefix("2 ")


def _abbreviate_label(name: object, max_length: int) -> str:
    text = " ".join(str(name).split())
    if len(text) > max_length:
        # Elide the middle, as long names often differ only in their suffix.
        text = f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    return format_label(text)
