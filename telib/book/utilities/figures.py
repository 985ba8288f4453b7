"""Plotting helpers for the notebooks, and figure output that nbval can compare."""

import base64
import io
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ..._core.information import TIE_TOLERANCE
from ..._core.jit import Array
from ...report.style import (
    EXACT,
    FORWARD,
    NEUTRAL,
    REVERSE,
    THIRD,
    add_legend,
    create_panels,
    draw_vertical_line,
)
from .estimates import Estimate, estimate_mean
from .mobile_layout import create_mobile_figure

__all__ = [
    "EXACT",
    "FORWARD",
    "NEUTRAL",
    "REVERSE",
    "THIRD",
    "add_legend",
    "assign_graded_styles",
    "create_panels",
    "draw_vertical_line",
    "plot_band",
    "show_figure",
]

_MAX_LISTED_VALUES = 300  # a longer array is replaced by its checksum
_MARKERS = "os^Dv<>p"


def assign_graded_styles(values: Sequence[Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield (value, style) for the ordered ``values``, with colours from light to dark."""
    colours = matplotlib.colormaps["viridis"](np.linspace(0.8, 0.08, len(values)))
    for index, value in enumerate(values):
        yield value, {"color": colours[index], "marker": _MARKERS[index % len(_MARKERS)]}


def plot_band(ax: Axes, x: Any, runs: Any, **style: Any) -> None:
    """Plot the mean of ``runs[run, x]``, or an ``Estimate``, with its 95% confidence band.

    If ``runs`` has no negative value, the lower limit is computed on a logarithmic scale. This
    leaves a narrow band almost unchanged, and keeps a wide band positive.
    """
    mean, low, high = runs if isinstance(runs, Estimate) else estimate_mean(runs)
    if not isinstance(runs, Estimate) and not np.any(np.less(runs, -TIE_TOLERANCE)):
        low = mean * np.exp((low - mean) / np.maximum(mean, TIE_TOLERANCE))
    (line,) = ax.plot(x, mean, **{"markersize": 2.5, "linewidth": 1, **style})
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.22, linewidth=0)


def show_figure(figure: Figure) -> None:
    """Display ``figure`` as PNG, with its data as text/plain, because nbval ignores images.

    The output's metadata key "narrow" contains the PNG that the site serves to mobile screens.
    """
    mobile_image = _render_figure(create_mobile_figure(figure)).quantize(
        method=Image.Quantize.FASTOCTREE
    )
    data = {
        "image/png": _encode_png(_render_figure(figure)),
        "text/plain": format_plotted_data(figure),
    }
    size = {"width": round(100 * figure.get_figwidth())}
    metadata = {"image/png": size, "narrow": _encode_png(mobile_image)}
    display(data, raw=True, metadata=metadata)


def format_plotted_data(figure: Figure) -> str:
    lines = []
    for panel_number, ax in enumerate(figure.axes, start=1):
        lines.append(f"panel {panel_number}: {ax.get_title('left')}")
        for kind, values in _extract_plotted_arrays(ax):
            flat = np.ma.filled(np.ma.ravel(values).astype(float), np.nan).round(9)
            formatted = " ".join(f"{value:z.4g}" for value in flat.tolist())
            if len(flat) > _MAX_LISTED_VALUES:
                formatted = f"{len(flat)} numbers, checksum {zlib.crc32(formatted.encode()):08x}"
            lines.append(f"{kind}: {formatted}")
        lines.extend(f"text: {text.get_text()}" for text in ax.texts)
    return "\n".join(lines)


def _extract_plotted_arrays(ax: Axes) -> Iterator[tuple[str, Array]]:
    for line in ax.lines:
        yield "line", np.transpose(line.get_xydata())
    for patch in ax.patches:
        yield "shape", patch.get_patch_transform().transform(patch.get_path().vertices).T
    for collection in ax.collections:
        outlines = [np.asarray(path.vertices) for path in collection.get_paths()]
        yield "area", np.concatenate([*outlines, np.asarray(collection.get_offsets())]).T
    for image in ax.images:
        yield "image", np.asarray(image.get_array())


def _render_figure(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _encode_png(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()
