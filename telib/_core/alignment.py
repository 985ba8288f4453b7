"""Time alignment for all measures and tests.

Trials are concatenated in a TrialLayout, without the padding before the first trial. The padding is
coded as GAP, so later steps treat a trial boundary as missing data.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks import validate_integer
from .encoding import GAP, Coded, encode_series, join_codes
from .jit import Array, kernel
from .layout import TrialLayout
from .series import as_array, move_time_axis_last
from .time_axis import validate_indexes

MAX_HISTORY = 1000
Given = Iterable[tuple[ArrayLike, int]]


class EmbeddingParameters:
    """The history lengths and the target lag that define a window."""

    __slots__ = "source_history", "target_history", "target_lag"

    def __init__(
        self, target_history: int = 1, source_history: int = 1, target_lag: int = 1
    ) -> None:
        self.target_history = validate_integer("target_history", target_history, 0, MAX_HISTORY)
        self.source_history = validate_integer("source_history", source_history, 1, MAX_HISTORY)
        self.target_lag = validate_integer("target_lag", target_lag, 1)

    def compute_lookback(self, max_lag: int, given_lags: Sequence[int]) -> tuple[int, int]:
        """Return the maximum lookback of the condition and of a whole window, in samples."""
        start = self.target_lag + self.target_history - 1 if self.target_history else 0
        if given_lags:
            start = max(start, *given_lags)
        source_lookback = max_lag + self.source_history - 1
        return start, source_lookback if source_lookback > start else start


@dataclass(slots=True)
class Windows:
    """Three columns of codes. Row ``i`` corresponds to the target at time ``start + i``."""

    condition: Coded
    target: Coded
    source: Coded  # not truncated to the rows, so that it can be read at any lag
    shape: tuple[int, ...]  # of one series, with time last
    start: int = 0
    source_start: int = 0  # the time of the source's first code
    padding: int = 0  # the number of GAP codes between two trials

    @property
    def layout(self) -> TrialLayout:
        return TrialLayout(math.prod(self.shape[:-1]), self.shape[-1], self.padding)

    def get_source_offset(self, lag: Any) -> Any:
        """Return the index into ``source`` for row 0 at ``lag``, which is an int or an array."""
        return self.start - self.source_start - lag

    def restrict_times(self, start: int, stop: int) -> Windows:
        """Restrict the target to the times ``start <= t < stop`` in every trial."""
        codes, n_states = self.target
        rows = slice(start - self.start, len(codes) - (self.shape[-1] - stop))
        target_codes = codes[rows]
        if len(self.shape) == 2:
            is_in_range = np.resize(np.arange(self.layout.period) < stop - start, len(target_codes))
            target_codes = np.where(is_in_range, target_codes, GAP)
        condition = self.condition[0][rows], self.condition[1]
        return Windows(
            condition,
            (target_codes, n_states),
            self.source,
            self.shape,
            start,
            self.source_start,
            self.padding,
        )

    def map_to_target(self, values: Array, codes: Array, axis: int | None) -> Array:
        """Return ``values[codes + 1]`` for the last rows, in the target's shape; NaN elsewhere."""
        layout = self.layout
        flat = np.empty(layout.n_trials * layout.period)
        flat[: -len(codes)] = np.nan
        _look_up_values(values, codes, flat[-len(codes) :])
        return layout.unflatten(flat).reshape(self.shape).swapaxes(-1, int(axis or 0))


def validate_lag(lag: int) -> int:
    try:
        return validate_integer("lag", lag, 1)
    except ValueError as error:
        raise ValueError(f"{error}. For the other direction, swap source and target") from None


def require_windows(n_observations: float, *names: str) -> None:
    """Raise ValueError if the series with these ``names`` have 0 complete windows."""
    if n_observations == 0:
        location = f" in {' and '.join(map(repr, names))}" if names else ""
        raise ValueError(
            f"no complete window{location}: every window touches a gap (NaN, None or a masked "
            "entry); check the series for missing values, or reduce the lags and histories"
        )


def add_given_series(
    named: dict[str, Any], given: Iterable[Any], is_lag_optional: bool
) -> list[Any]:
    """Add the ``given`` series to ``named`` and return their lags, with None where none is set."""
    lags: list[int | None] = []
    for item in given:
        name = f"given[{len(lags)}]"
        is_pair = isinstance(item, tuple | list) and len(item) == 2 and np.isscalar(item[1])
        series = item[0] if is_pair else item
        if np.isscalar(series) or series is None or not (is_pair or is_lag_optional):
            if is_lag_optional:
                expected = "series or (series, lag) pairs, such as [z, (w, 2)]"
            else:
                expected = "(series, lag) pairs, such as [(w, 2)]"
            raise TypeError(
                f"given must be a list of {expected}; {name} has type {type(item).__name__}"
            )
        named[name] = series
        lags.append(validate_integer(f"the lag of {name}", item[1], 0) if is_pair else None)
    return lags


def align_windows(
    named: dict[str, ArrayLike],
    max_lag: int,
    embedding: EmbeddingParameters,
    given: Given = (),
    axis: int | None = None,
) -> Windows:
    """Return the windows of the ``named`` source and target, for lags up to ``max_lag``."""
    given_lags = add_given_series(named, given, is_lag_optional=False)
    start, lookback = embedding.compute_lookback(max_lag, given_lags)
    columns, shape = encode_aligned_series(named, axis, lagged=lookback > 0)
    if lookback >= shape[-1]:
        raise ValueError(
            f"the lookback of {lookback:,} samples must be less than the series length: the lags "
            f"and histories need {lookback + 1:,}, and the series has {shape[-1]:,}"
        )
    padding = 0
    if len(shape) == 2:
        padding = lookback
        layout = TrialLayout(shape[0], shape[1], padding)
        columns = [(layout.flatten(codes, GAP)[padding:], n_states) for codes, n_states in columns]

    source, target = columns[0], columns[1]
    n_rows = len(target[0]) - start
    condition = None
    if embedding.target_history:
        history = _encode_history(target, embedding.target_history)
        condition = _delay_column(history, embedding.target_lag, n_rows)
    for lag in given_lags:
        column = _delay_column(columns.pop(2), lag, n_rows)
        condition = join_codes(condition, column) if condition else column
    return Windows(
        condition or (np.zeros(n_rows, np.int8), 1),
        (target[0][start:], target[1]),
        _encode_history(source, embedding.source_history),
        shape,
        start,
        embedding.source_history - 1,
        padding,
    )


def encode_aligned_series(
    named: dict[str, ArrayLike], axis: int | None, lagged: bool
) -> tuple[list[Coded], tuple[int, ...]]:
    """Encode the ``named`` series, which must have the same shape and the same index."""
    columns: list[Coded] = []
    has_index = False
    for name, series in named.items():
        codes, n_states = encode_series(name, series)
        codes = move_time_axis_last(name, codes, axis)
        if not columns:
            first_name = name
            shape = codes.shape
        elif codes.shape != shape:
            raise ValueError(
                f"{first_name} and {name} must have the same length, and they have "
                f"{_format_size(first_name, named[first_name])} and {_format_size(name, series)}"
            )
        columns.append((codes, n_states))
        has_index = has_index or type(series) is not np.ndarray
    if has_index:
        validate_indexes(named, axis, lagged)
    return columns, shape


def _format_size(name: str, series: ArrayLike) -> str:
    shape = as_array(name, series).shape
    return f"{shape[0]} samples" if len(shape) == 1 else f"shape {shape}"


def _delay_column(column: Coded, lag: int, n_rows: int) -> Coded:
    codes, n_states = column
    return codes[-n_rows - lag : -lag or None], n_states


def _encode_history(column: Coded, length: int) -> Coded:
    """Encode each subsequence of ``length`` samples, by recursive doubling.

    The result is ``length - 1`` samples shorter than ``column``.
    """
    if length == 1:
        return column
    recent_length = 1 if length % 2 else length // 2
    older = _encode_history(column, length - recent_length)
    older_codes, n_older = older
    recent_codes, n_recent = column if length % 2 else older
    return join_codes(
        (older_codes[:-recent_length], n_older), (recent_codes[length - recent_length :], n_recent)
    )


@kernel
def _look_up_values(values: Array, codes: Array, out: Array) -> None:
    for i in range(len(codes)):
        out[i] = values[np.uint64(codes[i] + 1)]
