"""Read and type the columns of a file, and run the tests. The results are not formatted here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from .._core.jit import Array
from ..io import Recording, read_series
from ..network import Network, network
from ..significance import Significance, scan_lags
from ..significance._variable_types import (
    MAX_CATEGORIES,
    MIN_COUNT_PER_CELL,
    TypedSeries,
    infer_type,
)
from ..symbols import ordinal_patterns, quantile_bins, uniform_bins
from .sensitivity import compute_min_detectable_effect
from .settings import ALPHA, Settings

ProgressCallback = Callable[[str], None]


class Column(NamedTuple):
    """A column of the file, typed once.

    ``values`` are the numbers or label codes as read, indexed [trial, time]. ``series`` is the
    input of the tests: ``values``, after ``symboliser`` unless that is None.
    """

    values: Array
    series: TypedSeries
    symboliser: str | None = None

    @property
    def name(self) -> str:
        return self.series.name


class DirectionResult(NamedTuple):
    source: str
    target: str
    result: Significance
    passes_time_reversal: bool | None = None  # None if that test does not apply

    @property
    def min_detectable_effect(self) -> float:
        return compute_min_detectable_effect(self.result, ALPHA)


@dataclass(frozen=True)
class Study:
    settings: Settings
    recording: Recording
    columns: list[Column]  # the tested ones
    given: list[Column]
    excluded: dict[str, str]  # the reason for each column that "all" selected but is not testable

    @classmethod
    def read(cls, path: str | Path, settings: Settings) -> Self:
        recording, given_names = _read_recording(path, settings)
        arrays = {name: recording.by_trial(name) for name in recording.series}
        n_steps = next(iter(arrays.values())).shape[1]
        if n_steps <= settings.max_lag:
            extent = "longest trial" if recording.trials else "file"
            raise ValueError(
                f"max_lag must be less than the number of steps in the {extent} ({n_steps:,}), "
                f"not {settings.max_lag:,}"
            )
        columns, excluded = {}, {}
        for name, values in arrays.items():
            try:
                columns[name] = _build_column(recording.series[name], values, settings)
            except ValueError as error:
                if not settings.selects_all_columns or name in given_names:
                    raise
                excluded[name] = str(error)
        recording = replace(recording, series=recording.series[list(columns)])
        given = [columns.pop(name) for name in given_names]
        if len(columns) < 2:
            problem = f"columns must select at least 2 testable series, not {list(columns)}"
            raise ValueError("; ".join([problem, *excluded.values()]))
        return cls(settings, recording, list(columns.values()), given, excluded)

    def scan_directions(self, report_progress: ProgressCallback) -> list[DirectionResult]:
        """Test the two columns in both directions, and in reversed time if both are significant."""
        directions = []
        for source, target in permutations(self.columns, 2):
            report_progress(f"Testing from {source.name} to {target.name}")
            result = self._scan_series([column.series for column in (source, target, *self.given)])
            directions.append(DirectionResult(source.name, target.name, result))
        if not all(direction.result.predicts(ALPHA) for direction in directions):
            return directions
        report_progress("Testing in reversed time")
        return [
            direction._replace(
                passes_time_reversal=self._test_time_reversal(source, target, direction.result)
            )
            for (source, target), direction in zip(permutations(self.columns, 2), directions)
        ]

    def infer_network(self) -> Network:
        series: dict[str, Any] = {column.name: column.series for column in self.columns}
        given = self._attach_given_lag([column.series for column in self.given])
        return network(series, self.settings.lags, given=given, alpha=ALPHA, **self._test_options)

    def replace_values(self, column: Column, values: Array) -> TypedSeries:
        """Return simulated or reversed ``values`` with the name and type of ``column``."""
        if column.symboliser is not None:
            values = _symbolise_values(values, self.settings)
        return column.series.replace_values(values)

    def _test_time_reversal(
        self, source: Column, target: Column, result: Significance
    ) -> bool | None:
        """Return whether ``target`` predicts ``source`` in reversed time.

        Reversal transposes the autocovariance, so a linear coupling changes direction. A link that
        is due to measurement noise in ``target`` usually has no such counterpart. The result is
        None for a link that is not linear, to which that argument does not apply.
        """
        is_continuous = source.series.is_continuous and target.series.is_continuous
        if not is_continuous or result.dependence not in ("linear", "distributed"):
            return None
        columns = target, source, *self.given
        series = [self.replace_values(column, column.values[:, ::-1]) for column in columns]
        return self._scan_series(series).predicts(ALPHA)

    def _scan_series(self, series: Sequence[Any]) -> Significance:
        """``series`` has a ``TypedSeries`` for the source, the target and each given column."""
        source, target, *others = series
        given = self._attach_given_lag(others)
        return scan_lags(source, target, self.settings.lags, given=given, **self._test_options)

    def _attach_given_lag(self, series: list[Any]) -> list[Any]:
        if self.settings.given_lag is None:
            return series
        return [(other, self.settings.given_lag) for other in series]

    @property
    def _test_options(self) -> dict[str, Any]:
        return {
            "n_bins": self.settings.n_bins,
            "target_history": self.settings.target_history,
            "source_history": self.settings.source_history,
            "rng": self.settings.seed,
            "axis": 1,
        }


def _read_recording(path: str | Path, settings: Settings) -> tuple[Recording, list[str]]:
    """Return the tested and given columns, and the names of the given ones as the file has them."""
    options = settings.file_options
    if not settings.selects_all_columns:
        recording = read_series(path, settings.column_names, **options)
        names = list(recording.series)
        return recording, names[len(names) - len(settings.given) :]
    recording = read_series(path, None, **options)
    if not settings.given:
        return recording, []
    # A given column may be a position, differ in letter case, or be one that None does not select.
    given = read_series(path, settings.given, **options).series
    recording.series[given.columns] = given
    return recording, list(given)


def _build_column(series: pd.Series, values: Array, settings: Settings) -> Column:
    """Type a column. ``values`` holds ``series`` as floats, indexed [trial, time]."""
    name = series.name
    n_distinct = series.nunique()
    if n_distinct < 2:
        raise ValueError(f"column {name!r} must have at least 2 distinct values, not {n_distinct}")
    if series.dtype.kind != "f" or settings.symboliser == "none":
        max_labels = max(MAX_CATEGORIES, series.count() // MIN_COUNT_PER_CELL)
        if n_distinct > max_labels:
            raise ValueError(
                f"column {name!r} has {n_distinct:,} distinct labels, and the limit for "
                f"{series.count():,} values is {max_labels:,}: merge labels or, for numbers, set "
                "symboliser to auto"
            )
        return Column(values, TypedSeries.from_labels(name, values))
    if settings.symboliser == "auto":
        return Column(values, infer_type(name, values, settings.n_bins))
    symbols = _symbolise_values(values, settings)
    return Column(values, TypedSeries.from_labels(name, symbols), settings.symboliser)


def _symbolise_values(values: Array, settings: Settings) -> Array:
    """Apply ``settings.symboliser``, which must be "quantile", "uniform" or "ordinal"."""
    if settings.symboliser == "ordinal":
        return ordinal_patterns(values, order=settings.order, axis=1)
    if settings.symboliser == "uniform":
        return uniform_bins(values, settings.bin_count)
    return quantile_bins(values, settings.bin_count)
