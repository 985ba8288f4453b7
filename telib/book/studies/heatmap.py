"""A heatmap with one cell for each lattice site."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from ..._core.jit import Array


def draw_heatmap(
    ax: Axes, values: Array, labels: Mapping[tuple[int, int], str], norm: Normalize
) -> AxesImage:
    """Draw ``values[row, column]``, shifted circularly so that A, B and G are at the centre."""
    size = len(values)
    shift = size // 2 - 1
    image = ax.imshow(np.roll(values, shift, (0, 1)), norm=norm, cmap="Blues")
    for site, label in labels.items():
        row, column = (np.add(site, shift) % size).tolist()
        colour = "white" if values[site] > norm.inverse(0.6) else "black"
        ax.text(column, row, label, color=colour, fontsize=9.5, ha="center", va="center")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#999999")
    return image
