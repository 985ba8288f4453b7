"""Network inference: conditional tests of all ordered pairs of series."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from ._core.alignment import add_given_series
from ._core.checks import Seed, validate_float
from ._core.jit import Array
from ._core.parallel import distribute_runs
from ._core.serialization import convert_to_json_value
from ._core.series import get_series_name
from ._core.tables import split_columns
from ._core.time_axis import resolve_time_columns
from .significance import Significance
from .significance.scan import Scan

MAX_SERIES = 200

NamePair = tuple[Any, Any]


class Link(NamedTuple):
    """The test of one ordered pair. ``qvalue`` is its Benjamini-Hochberg adjusted p-value."""

    source: Any
    target: Any
    lag: int
    effective: float
    pvalue: float
    qvalue: float
    test: Significance


@dataclass(frozen=True, repr=False, eq=False)
class Network:
    """The result of :func:`network`. ``pairs`` has every ordered pair of ``names``."""

    names: list[Any]
    pairs: list[Link]
    alpha: float

    @property
    def links(self) -> list[Link]:
        """The pairs with ``qvalue <= alpha`` and no ``echo_lag``, by decreasing ``effective``."""
        return sorted(filter(self._is_link, self.pairs), key=lambda link: -link.effective)

    @property
    def same_step_pairs(self) -> list[NamePair]:
        """The pairs of names that are related within one step, which shows no direction.

        A pair is listed once, if either of its tests has :attr:`~Significance.same_step`. The
        relation may be indirect, and ``alpha`` does not apply to this list.
        """
        return self._list_name_pairs(pair for pair in self.pairs if pair.test.same_step)

    @property
    def ambiguous_pairs(self) -> list[NamePair]:
        """The pairs of names with ``qvalue <= alpha`` whose direction cannot be told.

        Neither direction is a link, because of its ``echo_lag``. Influence may run both ways.
        """
        linked = set(self._list_name_pairs(self.links))
        significant = (pair for pair in self.pairs if pair.qvalue <= self.alpha)
        return [names for names in self._list_name_pairs(significant) if names not in linked]

    def to_frame(self) -> Any:
        """Return all ordered pairs as a table.

        Returns
        -------
        pandas.DataFrame
            One row per pair, with the fields of :class:`Link` except ``test``, and then ``link``,
            the 95% limits ``interval_low`` and ``interval_high`` of ``effective``, ``sign``,
            ``same_step`` and ``ambiguous``. The last two mark both rows of a listed pair.
        """
        return pd.DataFrame(self._build_rows())

    def to_dict(self) -> dict[str, Any]:
        """Return the network as plain values, ready for ``json.dumps``.

        Returns
        -------
        dict
            ``names``, ``alpha``, ``units``, ``same_step_pairs`` and ``ambiguous_pairs``. ``pairs``
            has the rows of :meth:`to_frame`, and ``links`` those that are links, strongest first.
        """
        rows = self._build_rows()
        links = sorted((row for row in rows if row["link"]), key=lambda row: -row["effective"])
        return convert_to_json_value(
            {
                "names": self.names,
                "alpha": self.alpha,
                "units": self.pairs[0].test.units,
                "links": links,
                "same_step_pairs": self.same_step_pairs,
                "ambiguous_pairs": self.ambiguous_pairs,
                "pairs": rows,
            }
        )

    def _is_link(self, pair: Link) -> bool:
        return pair.qvalue <= self.alpha and pair.test.echo_lag is None

    def _list_name_pairs(self, pairs: Iterable[Link]) -> list[NamePair]:
        """Return each of ``pairs`` once and without its direction, in the order of ``names``."""
        selected = {frozenset((pair.source, pair.target)) for pair in pairs}
        return [names for names in combinations(self.names, 2) if frozenset(names) in selected]

    def _build_rows(self) -> list[dict[str, Any]]:
        same_step = set(map(frozenset, self.same_step_pairs))
        ambiguous = set(map(frozenset, self.ambiguous_pairs))
        rows = []
        for pair in self.pairs:
            row = pair._asdict()
            del row["test"]
            row["link"] = self._is_link(pair)
            row["interval_low"], row["interval_high"] = pair.test.interval
            row["sign"] = pair.test.sign
            row["same_step"] = {pair.source, pair.target} in same_step
            row["ambiguous"] = {pair.source, pair.target} in ambiguous
            rows.append(row)
        return rows

    def __repr__(self) -> str:
        links = self.links
        noun = "link" if len(links) == 1 else "links"
        lines = [
            f"{len(links)} {noun} among {len(self.names)} series, "
            f"at a false discovery rate of {self.alpha:g}"
        ]
        lines += [
            f"  {link.source} → {link.target} at lag {link.lag}: {link.effective:.3g} "
            f"{link.test.units}, q = {link.qvalue:.2g}"
            for link in links
        ]
        for heading, name_pairs in (
            ("Significant, but with an ambiguous direction:", self.ambiguous_pairs),
            ("Related within the same step, with no direction:", self.same_step_pairs),
        ):
            if name_pairs:
                lines += [heading, *(f"  {first} — {second}" for first, second in name_pairs)]
        return "\n".join(lines)


def network(
    data: Any,
    lags: Iterable[int],
    *,
    given: Iterable[ArrayLike | tuple[ArrayLike, int]] = (),
    alpha: float = 0.05,
    rng: Seed = None,
    executor: Executor | None = None,
    **options: Any,
) -> Network:
    """Test every ordered pair of series, given the past of all the others.

    Parameters
    ----------
    data
        A pandas, polars or pyarrow table, an xarray Dataset, a 2-D array or a mapping of names to
        series. Each column is a series, and none may be a linear function of the others. A column
        of dates, or a counter such as the year, is the time axis and is not tested.
    lags
        The lags to scan for each pair.
    given
        Series that every test is conditioned on, as in :func:`scan_lags`. They are not tested.
    alpha
        The false discovery rate of the Benjamini-Hochberg procedure that selects the links.
    rng, executor
        As in :func:`repeat`, with one run per target. For short series, a process pool is faster
        than the default threads.
    **options
        Those of :func:`scan_lags`, except ``null``.

    Returns
    -------
    Network
        The test of every pair, and the selected links.

    Examples
    --------
    >>> a, b, c = np.random.default_rng(0).normal(size=(3, 1000))
    >>> b += np.roll(a, 2)
    >>> c += np.roll(b, 1)
    >>> result = network({"a": a, "b": b, "c": c}, range(1, 6), rng=0)
    >>> sorted((link.source, link.target, link.lag) for link in result.links)
    [('a', 'b', 2), ('b', 'c', 1)]
    """
    alpha = validate_float("alpha", alpha, 0, 1)
    scan = Scan.from_options(lags, **options)
    columns, has_time_column = _extract_series(data)
    names = list(columns)
    named = {str(name): series for name, series in columns.items()}
    given_series: dict[str, Any] = {}
    given_lags = add_given_series(given_series, given, is_lag_optional=True)
    labels = [*named, *(get_series_name(series, role) for role, series in given_series.items())]
    all_variables = scan.build_variables(
        named | given_series, labels, [None, *given_lags], is_index_time=not has_time_column
    )
    variables = all_variables[: len(names)]
    given_variables = list(zip(all_variables[len(names) :], given_lags))
    source_terms = scan.model_sources(variables, given_variables)
    runs = [
        partial(scan.test_each_source, variables, given_variables, source_terms, target)
        for target in variables
    ]
    tests = [test for row in distribute_runs(runs, rng, executor) for test in row]
    name_pairs = [(source, target) for target in names for source in names if source is not target]
    qvalues = _compute_qvalues(np.array([test.pvalue for test in tests]))
    pairs = [
        Link(*pair, test.best_lag, test.effective, test.pvalue, qvalue, test)
        for pair, test, qvalue in zip(name_pairs, tests, qvalues.tolist())
    ]
    return Network(names, pairs, alpha)


def _extract_series(data: Any) -> tuple[dict[Any, Any], bool]:
    """Return the columns that are series, by name, and whether another column is the time axis."""
    items = split_columns(data)
    columns = dict(items)
    time_names, has_time_column = resolve_time_columns(columns)
    series = {name: column for name, column in columns.items() if name not in time_names}
    n_series, n_unique = len(items) - len(time_names), len(set(map(str, series)))
    if not 2 <= n_unique == n_series <= MAX_SERIES:
        times = (
            f", apart from the times in {', '.join(map(repr, time_names))}" if time_names else ""
        )
        raise ValueError(
            f"data must have 2 to {MAX_SERIES} series with unique names, one per column, "
            f"not {n_series:,} series with {n_unique:,} unique names{times}"
        )
    return series, has_time_column


def _compute_qvalues(pvalues: Array) -> Array:
    # Importing scipy.stats for false_discovery_control takes longer than testing a small network.
    descending_order = np.argsort(-pvalues)
    qvalues = np.empty(len(pvalues))
    ranks = np.arange(len(pvalues), 0, -1)
    qvalues[descending_order] = np.minimum.accumulate(
        pvalues[descending_order] * len(pvalues) / ranks
    )
    return qvalues
