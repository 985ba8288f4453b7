"""Evaluate a criterion on estimates, and describe the result as text.

A check compares a 95% confidence interval with a bound, at one or more points. A point is met if
its whole interval satisfies the bound, failed if its whole interval violates it, and undecided
otherwise. To count as failed, a mean over runs must violate the bound with its interval
Bonferroni-corrected for the number of points.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .estimates import Estimate, estimate_mean
from .text import format_number

ALPHA = 0.05
Points = tuple[str, Sequence[Any]]  # a variable's name and values, such as ("T", temperatures)
_MAX_LISTED_POINTS = 5  # more numeric points than this are described as a range
_MIN_DIGITS = 3
_MAX_DIGITS = 8


class Check(NamedTuple):
    criterion: str
    result: str
    n_met: int
    n_failed: int
    n_undecided: int


def check_above(quantity: str, runs: Any, bound: float = 0, points: Points | None = None) -> Check:
    """``runs`` is indexed [run] or [run, point], or is an ``Estimate``."""
    return _check_bounds(f"{quantity} is above {format_number(bound)}", runs, bound, np.inf, points)


def check_below(quantity: str, runs: Any, bound: float, points: Points | None = None) -> Check:
    criterion = f"{quantity} is below {format_number(bound)}"
    return _check_bounds(criterion, runs, -np.inf, bound, points)


def check_within(quantity: str, runs: Any, margin: float, points: Points | None = None) -> Check:
    criterion = f"{quantity} is within ±{format_number(margin)}"
    return _check_bounds(criterion, runs, -margin, margin, points)


def _check_bounds(
    criterion: str, runs: Any, lower_bound: float, upper_bound: float, points: Points | None
) -> Check:
    estimate = runs if isinstance(runs, Estimate) else estimate_mean(runs)
    mean, low, high = map(np.ravel, estimate)
    n_points = len(mean)
    if n_points == 0:
        return Check(criterion, "Undecided: these parameters give no such point.", 0, 0, 1)
    is_corrected = n_points > 1 and not isinstance(runs, Estimate)
    corrected = estimate_mean(runs, ALPHA / n_points) if is_corrected else estimate
    _, corrected_low, corrected_high = map(np.ravel, corrected)
    is_met = (low > lower_bound) & (high < upper_bound)
    is_failed = (corrected_high <= lower_bound) | (corrected_low >= upper_bound)
    outcomes = {"met": is_met, "failed": is_failed, "undecided": ~is_met & ~is_failed}

    # Report the point with the least slack among those with the worst outcome.
    if is_failed.any():
        is_candidate = is_failed
        description = "The worst failure"
    elif not is_met.all():
        is_candidate = ~is_met
        description = "The least favourable undecided point"
    else:
        is_candidate = is_met
        description = "The point closest to failing"
    with np.errstate(invalid="ignore"):  # a single run has an infinite interval
        slack = np.minimum(low - lower_bound, upper_bound - high)
    index = np.flatnonzero(is_candidate)[np.argmin(slack[is_candidate])]

    # Report the interval that determined the outcome of that point.
    bounds = lower_bound, upper_bound
    if is_corrected and (high[index] <= lower_bound or low[index] >= upper_bound):
        interval_name = f"95% interval, widened for {n_points} points"
        value = _format_estimate(
            mean[index], corrected_low[index], corrected_high[index], interval_name, bounds
        )
    else:
        value = _format_estimate(mean[index], low[index], high[index], "95% interval", bounds)
    if outcomes["undecided"][index] and np.isfinite(slack[index]):
        value += ", and the interval reaches both sides of the bound"

    point_label = f"number {index + 1}"
    if points is not None:
        variable, values = points
        labels = [item if isinstance(item, str) else format_number(item) for item in values]
        if len(labels) <= _MAX_LISTED_POINTS or isinstance(values[0], str):
            criterion += f", for {variable} = {', '.join(labels)}"
        else:
            criterion += f", for {variable} = {labels[0]} to {labels[-1]}"
        point_label = f"{variable} = {labels[index]}"
    counts = {outcome: int(mask.sum()) for outcome, mask in outcomes.items()}
    observed = [outcome for outcome in counts if counts[outcome]]
    if n_points == 1:
        result = f"{observed[0]}: it is {value}."
    else:
        if len(observed) == 1:
            summary = f"{observed[0]} at each"
        else:
            summary = ", ".join(f"{outcome} at {counts[outcome]}" for outcome in observed)
        result = (
            f"{summary} of the {n_points} points. "
            f"{description} is {point_label}, where it is {value}."
        )
    return Check(criterion, result[0].upper() + result[1:], *counts.values())


def _format_estimate(
    mean: float, low: float, high: float, interval_name: str, bounds: Sequence[float]
) -> str:
    if np.isnan(mean):
        return "not defined"
    if not np.isfinite(high - low):
        return f"{format_number(mean)}, with no interval"
    digits = _select_precision(low, high, bounds)
    mean_text, low_text, high_text = (format_number(value, digits) for value in (mean, low, high))
    if low_text == high_text:
        return mean_text
    return f"{mean_text} ({interval_name}: {low_text} to {high_text})"


def _select_precision(low: float, high: float, bounds: Sequence[float]) -> int:
    """Return the fewest digits that distinguish ``low`` and ``high`` from ``bounds``."""
    pairs = [(end, bound) for end in (low, high) for bound in bounds if end != bound]
    for digits in range(_MIN_DIGITS, _MAX_DIGITS + 1):
        if all(format_number(end, digits) != format_number(bound, digits) for end, bound in pairs):
            return digits
    return _MIN_DIGITS
