"""The result types of ``read_series``."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_EMPTY_CELLS = 30_000_000  # added by gaps or by padding trials


@dataclass(frozen=True)
class Step:
    """A length of time, which can be multiplied and printed.

    Attributes
    ----------
    size, unit
        The number of units, and the unit's name in the singular.

    Examples
    --------
    >>> print(3 * Step(30, "minute"))
    90 minutes
    """

    size: float
    unit: str

    def __mul__(self, factor: float) -> Step:
        return Step(self.size * factor, self.unit)

    __rmul__ = __mul__

    def __str__(self) -> str:
        noun, space, rest = self.unit.partition(" ")
        size = f"{self.size:g}"
        plural = "" if size == "1" else "s"
        return f"{size} {noun}{plural}{space}{rest}"


@dataclass(frozen=True)
class Skipped:
    """A range of lines that were not read as data.

    Attributes
    ----------
    first, last
        The line numbers, from 1 and inclusive.
    reason, text
        Why the lines were skipped, and the start of line ``first``.
    """

    first: int
    last: int
    reason: str
    text: str

    def __str__(self) -> str:
        lines = f"lines {self.first}–{self.last}" if self.last > self.first else f"line {self.last}"
        return f"{lines}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly spaced series, with metadata on how the file was read.

    Attributes
    ----------
    series
        One row for each time step, earliest first, with NaN in the gaps. Numbers are floats, and
        labels are categorical. Trials follow one another, indexed by (trial, step).
    step
        The time from one row to the next.
    times
        The time of each row, as dates or numbers.
    closed
        A mask of the recurring calendar gaps, whose rows are NaN but do not count as missing.
    closed_when
        A description of those gaps, such as "weekends".
    skipped
        The lines that are neither data nor the header, with the reasons.
    n_rows
        The number of data rows in the file.
    clock
        A sentence on how time was read.
    """

    series: pd.DataFrame
    step: Step
    times: pd.Index
    closed: np.ndarray
    closed_when: str
    skipped: tuple[Skipped, ...]
    n_rows: int
    clock: str

    @property
    def trials(self) -> tuple[str, ...]:
        """The labels of the trials, in the file's order."""
        index = self.series.index
        return tuple(index.levels[0]) if index.nlevels > 1 else ()

    def by_trial(self, name: str) -> np.ndarray:
        """Return one column with a row for each trial.

        Parameters
        ----------
        name
            A column of ``series``. Labels become their category codes.

        Returns
        -------
        numpy.ndarray
            Floats indexed [trial, time], with NaN after a trial's end.
        """
        column = self.series[name]
        index = self.series.index
        if column.dtype == "category":
            column = column.cat.codes.where(column.notna())
        if index.nlevels == 1:
            return column.to_numpy(float)[np.newaxis]
        n_trials, max_length = index.levshape
        if n_trials * max_length - len(index) > MAX_EMPTY_CELLS:
            raise ValueError(
                f"padding {n_trials:,} trials to {max_length:,} steps exceeds the limit of "
                f"{MAX_EMPTY_CELLS:,} empty cells: split the longest trial, or check trial"
            )
        padded = np.full(index.levshape, np.nan)
        padded[tuple(index.codes)] = column
        return padded
