"""The two public tests: at one lag, and over many."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.alignment import add_given_series, validate_lag
from .._core.checks import Seed, validate_choice
from .._core.series import get_series_name
from ._independence_tests import INDEPENDENCE_TESTS
from ._result import Significance
from .scan import Scan


def scan_lags(
    source: ArrayLike,
    target: ArrayLike,
    lags: Iterable[int],
    *,
    given: Iterable[ArrayLike | tuple[ArrayLike, int]] = (),
    n_bins: int | None = None,
    null: str = "matched",
    n_surrogates: int | None = None,
    target_history: int = 1,
    source_history: int = 1,
    target_lag: int = 1,
    axis: int | None = None,
    rng: Seed = None,
    base: float = math.e,
) -> Significance:
    """Test whether the source helps to predict the target at any of ``lags``, and find the best.

    Each surrogate is maximized over ``lags`` too, so the p-value is corrected for the whole scan.

    Parameters
    ----------
    source, target
        Measurements or labels. Strings, booleans, pandas categoricals, numbers with at most 8
        distinct values and integer codes that show no order are categorical. Other numbers are
        continuous. Pass measurements as they are: binning them first loses what the test needs to
        tell the direction.
    given
        Other series that the source must add to. A bare series stands for its past, up to 100
        steps beyond the scanned lags and at most half of the series. A ``(series, lag)`` pair
        stands for its value at ``t - lag``.
    n_bins
        Giving it marks all numbers as continuous. It is also the number of bins, 4 by default, with
        which a continuous series enters a contingency table.
    null
        ``"matched"`` regresses the target on its own past, deterministic terms and ``given``, and
        permutes it within strata of similar observations. ``"shift"`` and ``"shuffle"`` are the
        textbook tests of independence. The first slides the source, and rejects for a shared season
        or trend. The second permutes it, and also rejects for its autocorrelation.
    n_surrogates
        If given, p is at least ``1 / (n_surrogates + 1)``. By default there are 999, and the
        matched shuffle extends their tail down to p = 1e-6. A short series allows fewer shifts.
    target_history, source_history, target_lag, axis, base
        As in :func:`transfer_entropy`. The regression also uses the target's past beyond its
        history, unless that is 0.
    rng
        A seed or a Generator.

    Returns
    -------
    Significance
        The best lag, its transfer entropy, and one p-value for the whole scan.

    Examples
    --------
    >>> source, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> result = scan_lags(source, np.roll(source, 3) + noise, range(1, 11), rng=0)
    >>> result.best_lag, result.predicts()
    (3, True)
    """
    null, rng = (
        validate_choice("null", null, "matched", *INDEPENDENCE_TESTS),
        np.random.default_rng(rng),
    )
    scan = Scan.from_options(
        lags, n_bins, n_surrogates, target_history, source_history, target_lag, axis, base
    )
    named = {"source": source, "target": target}
    given_lags = add_given_series(named, given, is_lag_optional=null == "matched")
    names = [get_series_name(series, role) for role, series in named.items()]
    if null == "matched":
        return scan.run_conditional_test(
            scan.build_variables(named, names, given_lags), given_lags, rng
        )
    return scan.run_independence_test(null, named, names, given_lags, rng)


def surrogate_test(
    source: ArrayLike, target: ArrayLike, *, lag: int = 1, **options: Any
) -> Significance:
    """Test whether the source helps to predict the target at one lag.

    Parameters
    ----------
    source, target, **options
        As in :func:`scan_lags`.
    lag
        The number of steps by which the source leads.

    Returns
    -------
    Significance
        The transfer entropy at ``lag``, and its p-value.

    Examples
    --------
    >>> source = np.random.default_rng(0).integers(0, 2, 5000)
    >>> result = surrogate_test(source, np.roll(source, 1), base=2, rng=0)
    >>> round(result.statistic, 1), result.pvalue
    (1.0, 1e-06)
    """
    return scan_lags(source, target, [validate_lag(lag)], **options)
