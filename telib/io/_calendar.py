"""Describe a regular time grid in calendar terms: its times, its step and its recurring gaps."""

import numpy as np
import pandas as pd

from ._dates import DAY, MONTH, SECONDS_PER_UNIT, convert_to_months, convert_to_seconds
from ._recording import Step


def interpolate_times(times: np.ndarray, positions: np.ndarray, is_monthly: bool) -> np.ndarray:
    """Return the time of every step, given the ``times`` at ``positions``."""
    steps = np.arange(positions[-1] + 1, dtype=float)
    if not is_monthly:
        return np.interp(steps, positions, times)
    filled = convert_to_seconds(np.rint(np.interp(steps, positions, convert_to_months(times))))
    filled[positions] = times
    return filled


def describe_step(step: float, unit: str, column_name: str) -> Step:
    """Express ``step`` in the largest unit of which it is an integer multiple."""
    scale = {"date": 1, "millisecond": 1e-3, **SECONDS_PER_UNIT}.get(unit)
    if scale is None:
        size = float(f"{step:.4g}")
        return Step(size, "step" if size == 1 else f"unit of “{column_name}”")
    seconds = step * scale
    for name, length in SECONDS_PER_UNIT.items():
        tolerance = 1e-9 if length >= MONTH else 0.005  # 30 days are not a month
        if unit == "year":  # a rounded twelfth of a year is a month
            tolerance = 0.03
        count = round(seconds / length)
        if count and abs(seconds / length - count) <= tolerance:
            return Step(count, name)
    return Step(float(f"{seconds:.4g}"), "second")


def find_calendar_gaps(
    times: pd.Index, positions: np.ndarray, step: float
) -> tuple[np.ndarray, str]:
    """Mark and name the phases of the year, week and day that never occur at ``positions``."""

    def find_unobserved(phases: np.ndarray, min_cycles: int) -> np.ndarray:
        n_cycles = np.bincount(phases[np.append(True, phases[1:] != phases[:-1])])
        is_unobserved = n_cycles >= min_cycles
        is_unobserved[phases[positions]] = False
        return is_unobserved[phases]

    masks = {}
    if step <= 3 * MONTH:
        masks["some months"] = find_unobserved(np.asarray(times.month), 2)
    if step <= DAY:
        weekday = np.asarray(times.day_of_week)
        if np.bincount(weekday[positions]).nonzero()[0].tolist() == [0, 1, 2, 3, 4]:
            masks["weekends"] = weekday > 4
        masks["some days of the week"] = find_unobserved(weekday, 3)
    if step < DAY:
        minute = times.to_numpy("M8[m]").view(np.int64) % 1440
        masks["some times of day"] = find_unobserved(minute, 3)
        masks["some hours of the week"] = find_unobserved(1440 * weekday + minute, 3)
    is_gap = np.zeros(len(times), bool)
    names = []
    for name, mask in masks.items():
        if (mask & ~is_gap).any():
            is_gap |= mask
            names.append(name)
    return is_gap, " and ".join(names)
