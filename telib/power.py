"""Power analysis: the series length at which a test detects a coupling."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import betaincinv

from ._core.checks import Seed, validate_float, validate_integers
from ._core.jit import Array
from ._core.parallel import repeat
from .significance import scan_lags, surrogate_test

Simulate = Callable[[int, np.random.Generator], tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True, repr=False, eq=False)
class PowerCurve:
    """``power`` is the fraction of ``n_runs`` runs that detect the link, at each of ``sizes``."""

    sizes: Array
    power: Array
    n_runs: int
    alpha: float
    test: str

    @property
    def interval(self) -> tuple[Array, Array]:
        """The lower and the upper 95% limits of the power (Clopper-Pearson)."""
        return compute_proportion_interval(np.rint(self.power * self.n_runs), self.n_runs)

    def minimum_size(self, power: float = 0.8) -> int | None:
        """Return the smallest size from which the curve stays at or above ``power``.

        Parameters
        ----------
        power
            The required power, from 0 to 1.

        Returns
        -------
        int or None
            The size, interpolated linearly in log(size) between simulated sizes. None if the power
            at the largest size is below ``power``.
        """
        power = validate_float("power", power, 0, 1)
        sufficient_size = self._find_sufficient_size(self.power >= power)
        if sufficient_size is None or sufficient_size == self.sizes[0]:
            return sufficient_size
        bracket = np.searchsorted(self.sizes, sufficient_size) + np.array([-1, 0])
        return round(np.exp(np.interp(power, self.power[bracket], np.log(self.sizes[bracket]))))

    def size_interval(self, power: float = 0.8) -> tuple[int | None, int | None]:
        """Return the simulated sizes that bracket the minimum size, by the 95% limits.

        Parameters
        ----------
        power
            The required power, from 0 to 1.

        Returns
        -------
        lower : int or None
            The largest size whose upper limit is below ``power``, if any.
        upper : int or None
            The smallest size from which the lower limit stays at or above ``power``, if any.
        """
        low, high = self.interval
        insufficient_sizes = self.sizes[high < validate_float("power", power, 0, 1)]
        sufficient_size = self._find_sufficient_size(low >= power)
        return (int(insufficient_sizes[-1]) if len(insufficient_sizes) else None), sufficient_size

    def _find_sufficient_size(self, is_reached: Array) -> int | None:
        is_sustained = np.logical_and.accumulate(is_reached[::-1])[::-1]
        return int(self.sizes[is_sustained][0]) if is_sustained.any() else None

    def __repr__(self) -> str:
        size = self.minimum_size()
        outcome = f"from {size:,} samples on" if size else f"at no size up to {self.sizes[-1]:,}"
        return (
            f"The {self.test} at level {self.alpha:g} finds source → target in 80% of runs "
            f"{outcome} ({self.n_runs:,} runs at each of {len(self.sizes)} sizes)."
        )


def power_curve(
    simulate: Simulate,
    sizes: Iterable[int],
    *,
    n_runs: int = 200,
    alpha: float = 0.05,
    rng: Seed = None,
    executor: Executor | None = None,
    **options: Any,
) -> PowerCurve:
    """Estimate by simulation the power of a test at each series length.

    A run counts as a detection if its result :meth:`~Significance.predicts` at ``alpha``.

    Parameters
    ----------
    simulate
        A function ``simulate(n, rng)`` that returns ``(source, target)`` of length ``n``.
    sizes
        The series lengths to simulate.
    n_runs
        The number of runs at each size.
    alpha
        The significance level.
    rng, executor
        As in :func:`repeat`.
    **options
        Passed to :func:`surrogate_test`, or to :func:`scan_lags` if they include ``lags``.

    Returns
    -------
    PowerCurve
        The power at each size, with the sizes in increasing order.

    Examples
    --------
    >>> def simulate(n, rng):
    ...     source = rng.integers(0, 2, n)
    ...     return source, np.where(rng.random(n) < 0.2, np.roll(source, 1), rng.integers(0, 2, n))
    >>> 200 < power_curve(simulate, [100, 300, 1000], n_runs=50, rng=0).minimum_size() < 400
    True
    """
    sizes = sorted(set(validate_integers("sizes", sizes, 2)))
    alpha = validate_float("alpha", alpha, 0, 1)
    if "lags" in options:
        # Convert to a list, because the first run would exhaust an iterator.
        options["lags"] = validate_integers("lags", options["lags"], 1)
    run = partial(_simulate_detections, simulate, sizes, alpha, options)
    detections = np.array(repeat(run, n_runs, rng=rng, executor=executor))
    if "lags" in options:
        lag_description = f"over {len(options['lags'])} lags"
    else:
        lag_description = f"at lag {options.get('lag', 1)}"
    test_description = f"{options.get('null', 'matched')} test {lag_description}"
    return PowerCurve(
        np.array(sizes), detections.mean(axis=0), len(detections), alpha, test_description
    )


def compute_proportion_interval(n_successes: ArrayLike, n_trials: int) -> tuple[Array, Array]:
    """Return the Clopper-Pearson 95% limits of the proportion ``n_successes / n_trials``."""
    n_successes = np.asarray(n_successes, float)
    low = np.where(n_successes > 0, betaincinv(n_successes, n_trials - n_successes + 1, 0.025), 0.0)
    high = np.where(
        n_successes < n_trials, betaincinv(n_successes + 1, n_trials - n_successes, 0.975), 1.0
    )
    return low, high


def _simulate_detections(
    simulate: Simulate,
    sizes: list[int],
    alpha: float,
    options: dict[str, Any],
    rng: np.random.Generator,
) -> list[bool]:
    run_test = scan_lags if "lags" in options else surrogate_test
    detections = []
    for size in sizes:
        pair = simulate(size, rng)
        if len(pair) != 2:
            raise ValueError(f"simulate must return (source, target), not {len(pair)} items")
        detections.append(run_test(*pair, rng=rng, **options).predicts(alpha))
    return detections
