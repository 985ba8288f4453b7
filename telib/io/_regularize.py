"""Stage 4: put the rows on an evenly spaced time grid, with NaN at each absent step."""

from string.templatelib import Template
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._calendar import describe_step, find_calendar_gaps, interpolate_times
from ._dates import DAY, MONTH, WEEK
from ._errors import Option, ReadError
from ._recording import MAX_EMPTY_CELLS, Recording, Step
from ._table import Table
from ._time_column import STEP_TOLERANCE, TimeAxis

_MAX_GAP_RATIO = 20  # to the number of rows; a longer gap is more likely a mistyped time
_CYCLIC_UNITS = "quarter", "month", "week", "day", "hour", "minute"
_TIME_NONE_HINT = t"set {Option('time', 'none')} to take each row as one step"
_TRIAL_HINT = t"set {Option('trial')} to a column that identifies each trial"

type _RowOrder = np.ndarray | slice  # a slice keeps the file's order without a copy


class _Trials:
    """The grouping of rows by trial. Without ``labels``, all rows are one trial."""

    def __init__(self, labels: pd.Categorical | None, n_rows: int) -> None:
        self.names = None if labels is None else labels.categories
        self.codes = np.zeros(n_rows, np.int8) if labels is None else labels.codes
        self.is_interleaved = bool((np.diff(self.codes) < 0).any())
        self.order = np.argsort(self.codes, kind="stable") if self.is_interleaved else slice(None)
        self.boundaries = np.flatnonzero(np.diff(self.codes[self.order]))  # each trial's last row

    def compute_deltas(self, times: np.ndarray, order: _RowOrder) -> np.ndarray:
        """Return the differences of ``times[order]``, with NaN between trials."""
        deltas = np.diff(times[order])
        deltas[self.boundaries] = np.nan
        return deltas

    def count_directions(self, times: np.ndarray) -> tuple[int, int]:
        """Count the increases and the decreases of ``times`` within trials."""
        deltas = self.compute_deltas(times, self.order)
        return int(np.count_nonzero(deltas > 0)), int(np.count_nonzero(deltas < 0))

    def build_index(self, boundaries: np.ndarray, n_steps: int) -> pd.Index:
        if self.names is None:
            return pd.RangeIndex(n_steps)
        starts = np.append(0, boundaries + 1).astype(np.int32)
        lengths = np.diff(starts, append=n_steps)
        codes = np.repeat(np.arange(len(starts), dtype=self.codes.dtype), lengths)
        steps = np.arange(n_steps, dtype=np.int32) - starts[codes]
        levels = [self.names, pd.RangeIndex(lengths.max())]
        return pd.MultiIndex(
            levels, [codes, steps], names=["trial", "step"], verify_integrity=False
        )


class _Grid(NamedTuple):
    order: _RowOrder  # sorts the rows by trial and time
    times: np.ndarray  # in the file's order
    strides: np.ndarray  # steps from each sorted row to the next
    step: float
    n_reversals: int  # rows that go against the file's main direction

    @property
    def n_absent(self) -> int:
        return int(self.strides.sum()) - len(self.strides)

    def is_equivalent(self, other: _Grid) -> bool:
        has_same_rows = np.all(self.order == other.order) and np.all(self.strides == other.strides)
        return bool(has_same_rows) and abs(self.step / other.step - 1) <= STEP_TOLERANCE


def regularize_series(
    table: Table, series: pd.DataFrame, trial_labels: pd.Categorical | None, axis: TimeAxis | None
) -> Recording:
    trials = _Trials(trial_labels, len(series))
    if axis and not axis.unit and not _is_consistent_with_rows(axis, trials, table.time_mode):
        raise ReadError(
            t"{axis.describe_row(0)} starts a column that may be time, and does not increase by "
            t"one step in each row: set {Option('time')} to the time columns, "
            t"or {Option('time', 'rows')} if there are none"
        )
    if axis and not table.time_mode:
        return _reindex_by_time(table, series, trials, axis)
    if axis:
        order, direction = _orient_rows(axis, trials)
    else:
        _check_row_sequence(table, trials)
        order, direction = trials.order, "with the earliest first"
    index = trials.build_index(trials.boundaries, len(series))
    return Recording(
        series=series.iloc[order].set_axis(index),
        step=Step(1, "step"),
        times=index.get_level_values(-1).rename("step"),
        closed=np.zeros(len(index), bool),
        closed_when="",
        skipped=table.skipped,
        n_rows=len(series),
        clock=f"The rows are taken as evenly spaced, {direction}.",
    )


def _is_consistent_with_rows(axis: TimeAxis, trials: _Trials, time_mode: str) -> bool:
    n_increases, n_decreases = trials.count_directions(axis.candidates[0])
    if time_mode == "none":
        return n_increases > n_decreases
    try:
        return not n_decreases and not _fit_grid(axis, axis.candidates[0], trials).n_absent
    except ValueError:
        return False


def _check_row_sequence(table: Table, trials: _Trials) -> None:
    """Reject rows whose position in time is undefined without a time column."""
    if table.empty_line_numbers:
        raise ValueError(
            f"line {table.empty_line_numbers[0]} is empty, and no time column shows whether an "
            "observation is missing there: delete the line, or write NA in it"
        )
    if trials.names is not None and trials.is_interleaved:
        row = (np.diff(trials.codes) < 0).argmax() + 1
        line_number = table.trial_columns[0].line_numbers[row]
        raise ReadError(
            t"line {line_number} returns to trial {trials.names[trials.codes[row]]!r} without a "
            t"time column: set {Option('time')}, or set {Option('trial')} to all columns that "
            t"identify a trial"
        )


def _orient_rows(axis: TimeAxis, trials: _Trials) -> tuple[_RowOrder, str]:
    """Order the rows for ``time="none"``, where times may repeat, jump or restart."""
    times = max(axis.candidates, key=lambda times: max(trials.count_directions(times)))
    n_increases, n_decreases = trials.count_directions(times)
    deltas = trials.compute_deltas(times, trials.order)
    codes = trials.codes[trials.order][1:]
    reverses_within_trial = np.isin(codes[deltas > 0], codes[deltas < 0]).any()
    is_unordered = 2 * min(n_increases, n_decreases) > max(n_increases, n_decreases)
    differs_by_trial = n_increases and n_decreases and not reverses_within_trial
    if differs_by_trial or (is_unordered and axis.unit == "date"):
        return np.lexsort([times, trials.codes]), f"sorted by “{axis.name}”"
    if is_unordered or np.isnan(times).all():
        raise ReadError(
            t"{axis.describe_row(0)} may be a time, but neither increases nor decreases: put the "
            t"earliest row first, and set {Option('time', 'rows')}"
        )
    if n_decreases > n_increases:
        order = np.lexsort([-np.arange(len(times)), trials.codes])
        return order, f"bottom up, as “{axis.name}” runs"
    return trials.order, "top down"


def _select_grid(axis: TimeAxis, trials: _Trials) -> _Grid:
    """Among the date orders, prefer one whose rows are sorted, then one without gaps."""
    grids = []
    failures = []
    for times in axis.candidates:
        try:
            grids.append(_fit_grid(axis, times, trials))
        except ValueError as error:
            failures.append((np.isnan(times).sum(), min(trials.count_directions(times)), error))
    if not grids:
        raise min(failures, key=lambda failure: failure[:2])[-1]
    grids = [grid for grid in grids if grid.n_reversals <= 1] or grids
    best, *alternatives = [grid for grid in grids if not grid.n_absent] or grids
    # A sorted candidate with one invalid row is more likely than a valid but unsorted one.
    for n_invalid, n_reversals, failure in failures:
        if n_invalid + n_reversals + 1 < best.n_reversals:
            raise failure
    if not all(map(best.is_equivalent, alternatives)):
        raise ReadError(
            t"{axis.describe_row(0)} starts dates that fit several orders of day, month and year: "
            t"set {Option('date_order')} to dmy, mdy or ymd"
        )
    return best


def _fit_grid(axis: TimeAxis, times: np.ndarray, trials: _Trials) -> _Grid:
    def reject_rows(is_invalid: np.ndarray, rows: _RowOrder, problem: Template) -> None:
        """Raise for the first invalid one of ``rows``, or of the deltas that lead to them."""
        if is_invalid.any():
            row = np.arange(len(times))[rows][-len(is_invalid) :][is_invalid.argmax()]
            raise ReadError(t"{axis.describe_row(row)} " + problem)

    reject_rows(
        ~np.isfinite(times), slice(None), t"is not a time: correct it, or " + _TIME_NONE_HINT
    )
    n_increases, n_decreases = trials.count_directions(times)
    n_reversals = min(n_increases, n_decreases)
    if n_reversals and axis.unit in _CYCLIC_UNITS:
        is_reversal = trials.compute_deltas(times, trials.order) * (n_increases - n_decreases) < 0
        remedy = _TRIAL_HINT + t", or, if there is only one, " + _TIME_NONE_HINT
        reject_rows(is_reversal, trials.order, t"restarts the count: " + remedy)
    order = np.lexsort([times, trials.codes]) if n_decreases else trials.order
    deltas = trials.compute_deltas(times, order)
    if (deltas == 0).any():
        remedy = t"remove it, or " + _TRIAL_HINT + t" (add one if there is none)"
        if axis.unit == "date" and (deltas % DAY > 0).any():
            remedy += t", or give UTC offsets if the clocks changed from summer time"
        if not n_reversals:  # otherwise the time restarts, and this would join the trials
            remedy += t", or, if there is only one trial, " + _TIME_NONE_HINT
        reject_rows(deltas == 0, order, t"repeats a time: " + remedy)
    if len(trials.boundaries) == len(deltas):
        raise ReadError(t"each trial has only one row: set {Option('trial')} to another column")

    step = _estimate_step(deltas, axis.unit)
    deltas /= step
    deltas[trials.boundaries] = 1
    strides = np.rint(deltas)
    deltas -= strides
    is_uneven = (abs(deltas) > STEP_TOLERANCE) | (strides == 0)
    reject_rows(is_uneven, order, t"is not evenly spaced: resample, or " + _TIME_NONE_HINT)
    max_gap = _MAX_GAP_RATIO * len(times)
    problem = t"follows a gap over the limit of {max_gap:,} steps: correct it, or "
    reject_rows(strides > max_gap, order, problem + _TRIAL_HINT + t", or " + _TIME_NONE_HINT)
    if axis.unit != "date" and strides.max() > 1:
        remedy = t"write dates as 2021-03-01 and times as 09:30, or " + _TIME_NONE_HINT
        is_carry = _find_digit_carries(times[order], strides)
        reject_rows(is_carry, order, t"may be a date or time without separators: " + remedy)
        if n_reversals and trials.names is None:
            problem = t"follows a gap among numbers that are out of order: sort them, or "
            reject_rows(strides > 1, order, problem + remedy)
    return _Grid(order, times, strides, step, n_reversals)


def _estimate_step(deltas: np.ndarray, unit: str) -> float:
    """Average the ``deltas`` near their lower quartile, so that rounding errors cancel."""
    sample = deltas[:: len(deltas) // 10**5 * 2 + 1]
    quartile = np.nanquantile(sample if np.isfinite(sample).any() else deltas, 0.25, method="lower")
    low, high = quartile * (1 - STEP_TOLERANCE), quartile * (1 + STEP_TOLERANCE)
    step = float(deltas.mean(where=(deltas >= low) & (deltas <= high)))
    if unit != "date":
        return step
    n_months = round(step / MONTH)
    is_weeks = abs(step / WEEK - round(step / WEEK)) < 0.01 and n_months < 3
    if n_months and abs(step / MONTH - n_months) < 0.06 and not is_weeks:
        return n_months * MONTH
    return DAY if abs(step - DAY) <= 3600 else step  # summer time shifts a day by an hour


def _find_digit_carries(times: np.ndarray, strides: np.ndarray) -> np.ndarray:
    """Mark carries such as 950 to 1000, or 1999.12 to 2000.01, if each of them is a gap."""
    for scale in 1, 100:
        hundreds, remainders = np.divmod(np.round(times[:10_000] * scale, 3), 100)
        is_carry = np.zeros(len(strides), bool)
        is_carry[: len(hundreds) - 1] = np.diff(hundreds) == 1
        if remainders.any() and remainders.max() < 60 and (strides[is_carry] > 1).all():
            return is_carry
    return np.zeros(len(strides), bool)


def _reindex_by_time(
    table: Table, series: pd.DataFrame, trials: _Trials, axis: TimeAxis
) -> Recording:
    grid = _select_grid(axis, trials)
    if grid.n_absent * (series.shape[1] + 2) > MAX_EMPTY_CELLS:
        row = np.arange(len(series))[grid.order][grid.strides.argmax() + 1]
        raise ReadError(
            t"{axis.describe_row(row)} follows the longest of gaps that total {grid.n_absent:,} "
            t"steps, which is too many: resample, or " + _TIME_NONE_HINT
        )
    n_steps = len(series) + grid.n_absent
    positions = np.cumulative_sum(
        grid.strides.astype(np.int32), dtype=np.int32, include_initial=True
    )
    series = series.iloc[grid.order]
    values = grid.times[grid.order]
    if grid.n_absent:
        rows = np.full(n_steps, -1)
        rows[positions] = np.arange(len(series))
        series = series.apply(lambda column: column.array.take(rows, allow_fill=True))
        values = interpolate_times(values, positions, axis.unit == "date" and grid.step >= MONTH)
    closed, closed_when = np.zeros(n_steps, bool), ""
    if axis.unit == "date":
        times = pd.Index(np.rint(values * 1e6).astype(np.int64).view("M8[us]"), copy=False)
        start, end = times[[values.argmin(), values.argmax()]].astype(str)
        if grid.n_absent:
            closed, closed_when = find_calendar_gaps(times, positions, grid.step)
    else:
        times = pd.Index(values, copy=False)
        start, end = axis.get_text(grid.times.argmin()), axis.get_text(grid.times.argmax())
    step = describe_step(grid.step, axis.unit, axis.name)
    clock = f"Time comes from “{axis.name}”, from {start} to {end}, and one step is {step}."
    if closed_when:
        clock += f" The file has no rows for {closed_when}."
    series = series.set_axis(trials.build_index(positions[trials.boundaries], n_steps))
    times = times.rename(axis.name)
    return Recording(series, step, times, closed, closed_when, table.skipped, len(positions), clock)
