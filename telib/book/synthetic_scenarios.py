"""Synthetic series with known links, for measuring a test's level and power."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import fdtrc

from .. import exact, models
from .._core.jit import Array

_BURN_IN = 200
_N_TRIALS = 5
DRIVER_LAG = 5  # with which a common driver reaches the target
# Each returns a source, a target and any given series. Two dimensions are trials and time.
Scenario = Callable[[int, Generator], tuple[Array, ...]]


def filter_autoregressive(inputs: Array, *weights: float) -> Array:
    """Each value is its input plus the weighted values before it, along the last axis."""
    return lfilter([1], [1, *(-weight for weight in weights)], inputs)


def simulate_response(
    driver: Array, rng: Generator, *, lag: int, weight: float, memory: float
) -> Array:
    """Return a series that is AR(1) with coefficient ``memory``, and driven by ``driver``."""
    delayed = np.concatenate([np.zeros(lag), driver])[: len(driver)]
    return filter_autoregressive(weight * delayed + rng.normal(size=len(driver)), memory)


def simulate_noisy_copy(
    n: int, rng: Generator, *, share: float = 0.2, lag: int = 1, n_states: int = 2
) -> tuple[Array, Array]:
    """Return a random source, and a target that copies it in a ``share`` of its steps."""
    source, noise = rng.integers(n_states, size=(2, n))
    return source, np.where(rng.random(n) < share, np.roll(source, lag), noise)


def compute_granger_pvalue(source: Array, target: Array, *given: Array, n_lags: int) -> float:
    """The F test of whether ``n_lags`` of the source improve a autoregression of the target.

    A gap in a past counts as that series' mean.
    """
    series = np.array([np.atleast_2d(values) for values in (target, *given, source)], float)
    series -= np.nanmean(series, axis=(1, 2), keepdims=True)
    windows = np.lib.stride_tricks.sliding_window_view(series, n_lags + 1, axis=-1)
    present = ~np.isnan(now := windows[0, ..., -1])
    pasts = np.concatenate(np.nan_to_num(windows[:, present, :-1]), axis=1)
    table = np.column_stack([np.ones(len(pasts)), pasts, now[present]])
    squares = (
        np.asarray(np.linalg.qr(table, "r"))[:, -1] ** 2
    )  # what each column adds, then the error
    n_free = len(table) - len(squares) + 1
    return float(fdtrc(n_lags, n_free, squares[-1 - n_lags : -1].mean() / (squares[-1] / n_free)))


def _simulate_autoregressive(n: int, rng: Generator, *weights: float) -> Array:
    return filter_autoregressive(rng.normal(size=_BURN_IN + n), *weights)[_BURN_IN:]


def _make_independent_pair(simulate: Callable[[int, Generator], Array]) -> Scenario:
    return lambda n, rng: (simulate(n, rng), simulate(n, rng))


def _build_monthly_cycle(n: int) -> Array:
    return np.exp(np.cos(2 * np.pi * np.arange(n) / 12))


def _simulate_spin(n: int, rng: Generator) -> Array:
    run = models.ising(6, exact.CRITICAL_TEMPERATURE, n, start="random", burn_in=_BURN_IN, rng=rng)
    return run.spins[0, 0]


def _simulate_evoked_trials(n: int, rng: Generator) -> Array:
    time = np.linspace(0, 1, n // _N_TRIALS)
    return rng.normal(size=(_N_TRIALS, len(time))) + 3 * np.exp(-4 * time) * np.sin(20 * time)


def _simulate_link(
    n: int, rng: Generator, *, weight: float, memory: float = 0, power: int = 1
) -> tuple[Array, Array]:
    source = _simulate_autoregressive(n, rng, memory)
    return source, simulate_response(source**power, rng, lag=2, weight=weight, memory=0.7)


def _simulate_common_driver(n: int, rng: Generator) -> tuple[Array, Array, Array]:
    driver = _simulate_autoregressive(n, rng, 0.8)
    early, late = (
        simulate_response(driver, rng, lag=lag, weight=0.7, memory=0.3) for lag in (2, DRIVER_LAG)
    )
    return early, late, driver


def _simulate_integer_driver(n: int, rng: Generator) -> tuple[Array, ...]:
    return tuple(np.rint(10 * series).astype(int) for series in _simulate_common_driver(n, rng))


def _simulate_epidemic(n: int, rng: Generator) -> Array:
    wave = np.exp(-(((np.arange(n) / n - rng.uniform(0.4, 0.5)) / 0.15) ** 2))
    return rng.poisson(3 + 300 * wave)


def _simulate_distributed_link(n: int, rng: Generator) -> tuple[Array, Array]:
    source = rng.normal(size=n)
    total = np.convolve(source, np.ones(8))[:n]
    return source, simulate_response(total, rng, lag=2, weight=0.09, memory=0.7)


def _simulate_counts(n: int, rng: Generator) -> tuple[Array, ...]:
    return tuple(
        rng.poisson(20 * np.exp(0.3 * rate)) for rate in _simulate_link(n, rng, weight=0.4)
    )


def _simulate_variance_link(n: int, rng: Generator) -> tuple[Array, Array]:
    source, noise = rng.normal(size=(2, n))
    return source, noise * np.exp(0.25 * np.roll(source, 2))


def _simulate_bidirectional_link(n: int, rng: Generator) -> tuple[Array, Array]:
    """The target drives the source with 0.7 at lag 1, and is driven with -0.2 at lag 2."""
    source_noise, target_noise = rng.normal(size=(2, n))
    target = filter_autoregressive(target_noise - 0.2 * np.roll(source_noise, 2), 0, 0, -0.2 * 0.7)
    return source_noise + 0.7 * np.roll(target, 1), target


def _simulate_gate(n: int, rng: Generator) -> tuple[Array, Array]:
    rates = {"mu_x": 0.2, "mu_y": 0.2, "mu_z": 0.3}
    x, _, z = models.random_transition(n, n_states=2, n_enabling=1, causal_lag=2, **rates, rng=rng)
    return z, x


def _mask_weekends(pair: tuple[Array, Array]) -> tuple[Array, ...]:
    return tuple(np.where(np.arange(len(series)) % 7 < 5, series, np.nan) for series in pair)


WITHOUT_LINK: dict[str, Scenario] = {
    "long memory": _make_independent_pair(lambda n, rng: _simulate_autoregressive(n, rng, 0.97)),
    "random walks": _make_independent_pair(lambda n, rng: rng.normal(size=n).cumsum()),
    "heavy tails": _make_independent_pair(
        lambda n, rng: filter_autoregressive(rng.standard_t(2, n), 0.6)
    ),
    "critical spins": _make_independent_pair(_simulate_spin),
    "shared season": _make_independent_pair(
        lambda n, rng: rng.normal(size=n) + _build_monthly_cycle(n)
    ),
    "seasonal spread": _make_independent_pair(
        lambda n, rng: rng.normal(size=n) * _build_monthly_cycle(n)
    ),
    "shared jump": _make_independent_pair(
        lambda n, rng: rng.normal(size=n) + 3 * (np.arange(n) > n // 3)
    ),
    "shared response": _make_independent_pair(_simulate_evoked_trials),
    "common driver": _simulate_common_driver,
    "integer driver": _simulate_integer_driver,
    "epidemic waves": _make_independent_pair(_simulate_epidemic),
    "reverse of a link": lambda n, rng: _simulate_link(n, rng, weight=0.8, memory=0.85)[::-1],
}
WITH_LINK: dict[str, Scenario] = {
    "linear": lambda n, rng: _simulate_link(n, rng, weight=0.25),
    "under a season": lambda n, rng: tuple(
        np.add(_simulate_link(n, rng, weight=0.25), 2 * _build_monthly_cycle(n))
    ),
    "weekdays only": lambda n, rng: _mask_weekends(_simulate_link(n, rng, weight=0.35)),
    "weaker of two ways": _simulate_bidirectional_link,
    "eight lags": _simulate_distributed_link,
    "counts": _simulate_counts,
    "variance": _simulate_variance_link,
    "square": lambda n, rng: _simulate_link(n, rng, weight=0.4, power=2),
    "gate": _simulate_gate,
    "noisy copy": lambda n, rng: simulate_noisy_copy(n, rng, share=0.2, lag=2, n_states=3),
}
