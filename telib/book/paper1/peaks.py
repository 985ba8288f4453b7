"""Checks on peaks. They evaluate the mean curve over runs, as plotted in the figures."""

from collections.abc import Callable

import numpy as np

from ..._core.jit import Array
from ..utilities.claims import DEFAULT_MARGIN, Check, check_below, check_within, compute_ratio
from ..utilities.text import display_table
from .observables import Results
from .resampling import bootstrap_means, stack_estimates
from .temperatures import PLOT_MASK, T_C, T

# Less than half the range of the paper's four crossovers, so no fixed temperature matches all four.
MAX_CROSSOVER_OFFSET = 0.1


def locate_peak(curve: Array) -> Array:
    """Return the centroid temperature of ``curve`` within ``DEFAULT_MARGIN`` of its maximum.

    A small lattice has a flat peak, whose argmax is dominated by noise.
    """
    curve = curve[..., PLOT_MASK]
    weights = np.maximum(curve - (1 - DEFAULT_MARGIN) * curve.max(axis=-1, keepdims=True), 0)
    return compute_ratio(weights @ T[PLOT_MASK], weights.sum(axis=-1))


def check_crossovers(results: Results, name: str = "χ") -> list[Check]:
    """Check that ``name`` peaks at every size, and that the peak approaches T_c as size grows."""
    min_size, max_size = min(results), max(results)
    distance_ratio = bootstrap_means(
        lambda small, large: abs(locate_peak(large) - T_C) / abs(locate_peak(small) - T_C),
        results[min_size][name],
        results[max_size][name],
    )
    description = (
        f"the peak's distance from T_c at L = {max_size}, as a share of that at L = {min_size},"
    )
    return [_check_peak_exists(results, name), check_below(description, distance_ratio, 0.5)]


def check_peaks_at_crossover(
    results: Results, *names: str, susceptibility: str = "χ"
) -> list[Check]:
    """Check that each of ``names`` has a peak, near that of ``susceptibility`` at the same size."""
    checks = []
    for name in names:
        offsets = stack_estimates(
            bootstrap_means(
                lambda x, y: locate_peak(x) - locate_peak(y), result[name], result[susceptibility]
            )
            for result in results.values()
        )
        description = f"the temperature of the peak of {name}, less that size's crossover,"
        offset_check = check_within(
            description, offsets, MAX_CROSSOVER_OFFSET, ("L", list(results))
        )
        checks += [_check_peak_exists(results, name), offset_check]
    return checks


def build_absolute_m_readings(
    results: Results, *names: str
) -> dict[str, Callable[[], list[Check]]]:
    """Return ``readings`` for ``evaluate_claim`` that take the crossover from "χ from |m|"."""
    return {
        "the crossover taken from |m|": lambda: check_peaks_at_crossover(
            results, *names, susceptibility="χ from |m|"
        )
    }


def display_peak_table(results: Results, *names: str) -> None:
    """Display the peak temperature of the mean curve, for each of ``names`` and each size."""
    rows = [
        [name, *(f"{locate_peak(result[name].mean(axis=0)):.2f}" for result in results.values())]
        for name in names
    ]
    display_table(["peak of", *(f"L = {size}" for size in results)], rows)


def _check_peak_exists(results: Results, name: str) -> Check:
    def compute_endpoint_ratio(curve: Array) -> Array:
        return compute_ratio(curve[..., [0, -1]].max(axis=-1), curve.max(axis=-1))

    ratios = stack_estimates(
        bootstrap_means(compute_endpoint_ratio, result[name][:, PLOT_MASK])
        for result in results.values()
    )
    description = f"the higher end of the {name} curve, as a share of its peak,"
    return check_below(description, ratios, 0.5, ("L", list(results)))
