"""What any of the three tests finds, and the checks that say how to read it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.counting import count_cells
from .._core.encoding import Coded
from .._core.information import TIE_TOLERANCE, compute_local_information
from .._core.jit import Array

_MAX_TRAILING_LAG = 30  # how far to look for reverse dependence
# The two directions of a symmetric link differ by about one standard error, so a lead needs two.
_CLEAR_LEAD = 2


class Diagnostics(NamedTuple):
    n_cells: int = 0
    same_step: bool = False
    echo_lag: int | None = None
    variance_slope: float = 0  # the estimate's variance, for each nat of its size
    sign: int = 0


class Comparison(NamedTuple):
    """The data beside its surrogates, in nats."""

    lags: Array  # those that have windows
    profile: Array
    surrogates: Array  # each at its own best lag
    null_mean: float  # what a surrogate has at the data's best lag
    n_observations: int
    diagnose: Callable[[], Diagnostics]  # deferred, as it can take as long as a textbook test
    dependence: str | None = "categorical"
    max_effective: float = 0  # if the source is credited with all that it shares with the model
    inflation: float = 1  # of the reported statistic's variance, by serial dependence
    n_sure_ties: int = 1  # the data itself, and the surrogates that contain its best alignment


def diagnose_table(
    columns: tuple[Coded, Coded, Coded],
    lags: Array,
    profile: Array,
    surrogates: Array,
    measure_nearby: Callable[[], dict[int, float]],
) -> Diagnostics:
    """``columns`` has the condition, the target and the source at the best lag.

    ``measure_nearby`` returns the nats at lag 1, and at the lags where the source does not lead.
    """
    cells, sources = count_cells(*columns), columns[2][0]
    n_observations = int(cells.counts.sum())
    local = compute_local_information(cells)[cells.occupied + 1]
    mean, square = (float(cells.counts @ local**k) / n_observations for k in (1, 2))
    nearby, ranked = measure_nearby(), np.sort(surrogates)[::-1]
    # The 5% threshold for these lags: ten times as many raise it by its lead over the median.
    threshold, median = ranked[len(ranked) // 20], ranked[len(ranked) // 2]
    clear = threshold + (threshold - median) * max(0, math.log10(len(nearby) / len(lags)))

    # Symbols hide part of the target's past, and a series that it drives gives that back.
    echo_lag: int | None = None
    rival = max((lag for lag in nearby if lag <= 0), key=lambda lag: nearby[lag])
    if nearby[rival] > max(clear, 0) + TIE_TOLERANCE:
        lead, trail = np.sqrt(2 * n_observations * np.array([profile.max(), nearby[rival]]))
        # The standard error is smaller if the source has hardly changed between the two lags.
        distance = int(lags[profile.argmax()]) - rival
        margin = _CLEAR_LEAD * _compute_change_rate(sources, distance) if rival else 0
        echo_lag = rival if lead - trail < margin - TIE_TOLERANCE else None

    n_sources = np.count_nonzero(np.bincount(sources[sources >= 0]))
    return Diagnostics(
        n_cells=int(np.count_nonzero(cells.margins[0][1]) * n_sources),
        same_step=bool(
            nearby[0] > max(threshold + (threshold - median), nearby[1]) + TIE_TOLERANCE
        ),
        echo_lag=echo_lag,
        variance_slope=max(square - mean**2, 0) / max(mean, TIE_TOLERANCE) / n_observations,
    )


def list_trailing_lags(lags: Array, limit: int) -> list[int]:
    """Return 0 and the negative lags at which to look for reverse dependence."""
    return list(range(0, -min(2 * int(lags.max()) + 10, _MAX_TRAILING_LAG, limit) - 1, -1))


def _compute_change_rate(codes: Array, n_steps: int) -> float:
    """Return how often symbols ``n_steps`` apart differ, relative to independent symbols."""
    shares = np.bincount(codes[codes >= 0]) / np.count_nonzero(codes >= 0)
    current, earlier = codes[n_steps:], codes[:-n_steps]
    differs = (current != earlier)[(current | earlier) >= 0]
    return min(1, differs.sum() / max(len(differs) * (1 - shares @ shares), 1))
