"""Dwell times of a small lattice in its two phases."""

import numpy as np

from ..._core.jit import Array


def measure_dwell_times(magnetisation: Array, threshold: float) -> tuple[Array, Array]:
    """Return the complete dwell times in the up phase, and those in the down phase.

    Phases are detected with hysteresis: one begins when ``magnetisation`` passes ``threshold`` or
    ``-threshold``, and ends when it passes the other. A zero crossing alone ends no phase.

    >>> magnetisation = np.array([-0.9, 0.9, -0.1, 0.9, 0.1, -0.9, -0.9, 0.9])
    >>> up, down = measure_dwell_times(magnetisation, 0.7)
    >>> up.tolist(), down.tolist()
    ([4], [2])
    """
    in_phase_indices = np.flatnonzero(abs(magnetisation) > threshold)
    transition_indices = in_phase_indices[1:][np.diff(magnetisation[in_phase_indices] > 0)]
    dwell_times = np.diff(transition_indices)
    is_up = magnetisation[transition_indices[:-1]] > 0
    return dwell_times[is_up], dwell_times[~is_up]
