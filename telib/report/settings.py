"""The settings of a report. Each field is an option of the command and a notebook parameter."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .._core.checks import validate_choice, validate_integer
from ..significance._variable_types import DEFAULT_BINS, MAX_CATEGORIES

ALPHA = 0.05
SYMBOLISERS = "auto", "quantile", "uniform", "ordinal", "none"

# The titles of the option groups in --help.
COLUMN_GROUP = "the question"
TEST_GROUP = "the test"
FILE_GROUP = "reading the file"


def _define_option(default: Any, group: str, metavar: str, help_text: str) -> Any:
    return field(default=default, metadata={"group": group, "metavar": metavar, "help": help_text})


@dataclass(frozen=True)
class Settings:
    source: str = _define_option(
        "", COLUMN_GROUP, "NAME", "a column: its name, or its number from 1"
    )
    target: str = _define_option(
        "", COLUMN_GROUP, "NAME", "the other column; both directions are tested"
    )
    given: Sequence[str] = _define_option(
        (), COLUMN_GROUP, "A,B", "columns whose past is accounted for"
    )
    columns: Sequence[str] = _define_option(
        (),
        COLUMN_GROUP,
        "A,B,C",
        "in place of source and target: a network of these columns; all selects every series",
    )

    min_lag: int = _define_option(1, TEST_GROUP, "N", "the shortest lag, in time steps")
    max_lag: int = _define_option(10, TEST_GROUP, "N", "the longest lag, in time steps")
    given_lag: int | None = _define_option(
        None, TEST_GROUP, "N", "read the given columns at this lag alone"
    )
    target_history: int = _define_option(
        1, TEST_GROUP, "N", "the target's last values to condition on"
    )
    source_history: int = _define_option(1, TEST_GROUP, "N", "the source's values to read together")
    symboliser: str = _define_option(
        "auto",
        TEST_GROUP,
        "KIND",
        f"auto takes words, numbers with at most {MAX_CATEGORIES} distinct values and integer "
        "codes with no order as categorical, and the rest as continuous; quantile, uniform or "
        "ordinal turns values into symbols first, which can give a false link the other way; none "
        "takes each value as a label",
    )
    n_bins: int | None = _define_option(
        None,
        TEST_GROUP,
        "N",
        f"the number of bins, {DEFAULT_BINS} if not set; it marks all numbers as continuous",
    )
    order: int = _define_option(3, TEST_GROUP, "N", "the order of ordinal patterns")
    seed: int = _define_option(0, TEST_GROUP, "N", "fixes the random surrogates")

    time: str = _define_option(
        "",
        FILE_GROUP,
        "NAME",
        "the time column or columns; none closes up skipped times, and rows "
        "takes the rows as they come",
    )
    trial: str = _define_option(
        "", FILE_GROUP, "NAME", "the columns that tell stacked subjects or trials apart"
    )
    date_order: str = _define_option(
        "", FILE_GROUP, "ORDER", "dmy, mdy or ymd, for dates that read several ways"
    )
    decimal: str = _define_option(
        "", FILE_GROUP, "MARK", "a point or a comma, for numbers that read both ways"
    )
    # Only the reader can split a string of codes, since -999,0 may be one number.
    missing: str | Sequence[str] = _define_option(
        "", FILE_GROUP, "CODES", "marks for a missing value, such as -999,-99"
    )
    encoding: str = _define_option(
        "", FILE_GROUP, "NAME", "such as cp1252, if the file is not UTF-8"
    )
    sheet: str = _define_option(
        "", FILE_GROUP, "NAME", "a workbook's sheet: its name, or its number from 1"
    )

    def __post_init__(self) -> None:
        if not self.columns and not (self.source and self.target):
            raise ValueError(
                f"source and target must both be set unless columns is, not source={self.source!r} "
                f"and target={self.target!r}"
            )
        if self.columns and (self.source or self.target):
            raise ValueError(
                f"columns={list(self.columns)} cannot be combined with source or target"
            )
        if len(self.columns) == 1 and not self.selects_all_columns:
            raise ValueError(
                "columns must be all, or have at least 2 comma-separated names, "
                f"not {list(self.columns)}"
            )
        validate_integer("min_lag", self.min_lag, 1, 10_000)
        validate_integer("max_lag", self.max_lag, self.min_lag, self.min_lag + 999)
        if self.given_lag is not None:
            validate_integer("given_lag", self.given_lag, 1, 10_000)
        validate_integer("target_history", self.target_history, 1, 100)
        validate_integer("source_history", self.source_history, 1, 100)
        validate_choice("symboliser", self.symboliser, *SYMBOLISERS)
        if self.n_bins is not None:
            validate_integer("n_bins", self.n_bins, 2, 100)
        validate_integer("order", self.order, 2, 6)
        validate_integer("seed", self.seed, 0, 2**63)

    @property
    def selects_all_columns(self) -> bool:
        return [name.lower() for name in self.columns] == ["all"]

    @property
    def column_names(self) -> list[str]:
        """The tested columns, and then the given ones."""
        return [*(self.columns or (self.source, self.target)), *self.given]

    @property
    def bin_count(self) -> int:
        return self.n_bins or DEFAULT_BINS

    @property
    def lags(self) -> range:
        return range(self.min_lag, self.max_lag + 1)

    @property
    def file_options(self) -> dict[str, Any]:
        return {
            setting.name: getattr(self, setting.name)
            for setting in fields(self)
            if setting.metadata["group"] == FILE_GROUP
        }

    def get_overrides(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        overrides = {}
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value not in (setting.default, []):
                overrides[setting.name] = value
        return overrides
