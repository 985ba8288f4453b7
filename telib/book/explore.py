"""Interactive figures. The notebook precomputes a view for each combination of slider values.

The views are stored in the output of a static figure, under ``MIME_TYPE``. The site renders them,
nbval compares them, and other notebook viewers show the static figure.
"""

import base64
import io
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from IPython.display import display
from IPython.utils.capture import capture_output
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from .._core.jit import Array
from .utilities.figures import show_figure

MIME_TYPE = "application/vnd.telib.explore+json"
MIN_PLOTTED_VALUE = (
    1e-6  # smaller values, such as a TE of 0, are clipped to this for logarithmic axes
)
PlotlyObject = dict[str, Any]  # a trace, an axis or a layout, in plotly.js's JSON schema

_PLOTLY_DASHES = {"-": "solid", "--": "dash", ":": "dot"}
_PLOTLY_MARKERS = {"o": "circle", "s": "square", "d": "diamond"}


class Slider(NamedTuple):
    """``start`` is the initial index into ``values``, and ``plays`` adds a play button.

    The field names are JSON keys in the stored output, which explore.js reads.
    """

    label: str
    values: Sequence[str]
    start: int = 0
    plays: bool = False


def show_with_sliders(
    static_figure: Figure,
    sliders: Sequence[Slider],
    build_view: Callable[..., tuple[str, list[PlotlyObject]]],
    **layout: Any,
) -> None:
    """Display ``static_figure``, and store ``build_view(*indices)`` for all slider indices.

    ``build_view`` returns a description and a list of traces.
    """
    index_combinations = np.ndindex(*(len(slider.values) for slider in sliders))
    figure_data = {
        "sliders": [slider._asdict() for slider in sliders],
        "layout": layout,
        "views": [build_view(*indices) for indices in index_combinations],
    }
    # Store one string, because nbformat writes each item of a JSON list on a separate line.
    serialized = json.dumps(figure_data, separators=(",", ":"), allow_nan=False)
    with capture_output(stdout=False, stderr=False) as captured:
        show_figure(static_figure)
    (output,) = captured.outputs
    display({**output.data, MIME_TYPE: serialized}, metadata=output.metadata, raw=True)


def build_line_trace(
    x: ArrayLike, y: ArrayLike, style: dict[str, Any], name: str = "", **options: Any
) -> PlotlyObject:
    """``style`` is a line style such as ``FORWARD``. A non-empty ``name`` adds a legend entry."""
    return {
        "x": _round_values(x),
        "y": _round_values(np.maximum(y, MIN_PLOTTED_VALUE)),
        "name": name,
        "showlegend": bool(name),
        "mode": "lines",
        "line": {"color": style["color"], "dash": _PLOTLY_DASHES[style["linestyle"]]},
        "marker": {"symbol": _PLOTLY_MARKERS[style["marker"]], "size": 4},
        **options,
    }


def build_range_trace(x: ArrayLike, runs: Array, style: dict[str, Any]) -> PlotlyObject:
    """Fill the area between the minimum and the maximum of ``runs[run, x]`` over runs."""
    outline = np.r_[x, np.flip(x)], np.r_[runs.min(axis=0), runs.max(axis=0)[::-1]]
    return build_line_trace(
        *outline, style, mode="none", fill="toself", fillcolor=style["color"], opacity=0.3
    )


def build_image_trace(spins: Array) -> PlotlyObject:
    """Encode ``spins`` as BMP, which is uncompressed and so identical on every platform."""
    image = Image.fromarray(spins > 0)
    buffer = io.BytesIO()
    image.save(buffer, "bmp")
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return {"type": "image", "source": f"data:image/bmp;base64,{encoded}"}


def build_log_axis(title: str, low: float, high: float, **options: Any) -> PlotlyObject:
    """Fix the range at [``low``, ``high``], so that the axis does not rescale between views."""
    limits = _round_values(np.log10([low, high]))
    ticks = {"dtick": 1, "exponentformat": "power", "minexponent": 0}
    return {"title": {"text": title}, "type": "log", "range": limits, **ticks, **options}


def _round_values(values: ArrayLike) -> list[float]:
    return [float(f"{value:.3g}") for value in np.asarray(values).round(9).tolist()]
