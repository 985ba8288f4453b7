"""The two unidirectionally coupled models of Ramos and Macau."""

import numpy as np

from .._core.checks import Seed, check_memory_limit, validate_float, validate_integer
from .._core.jit import Array, kernel

_MAX_ATTEMPTS = 20


def coupled_arma(
    n_samples: int,
    *,
    coupling: float,
    delay: int = 15,
    p: int = 1,
    q: int = 1,
    rho: float = 0.5,
    epsilon: float = 0.5,
    target_epsilon: float | None = None,
    burn_in: int = 1000,
    rng: Seed = None,
) -> tuple[Array, Array]:
    """Simulate two ARMA[p, q] processes, with the source coupled into the target.

    An uncoupled series is ``rho`` times the sum of its last ``p`` values plus ``epsilon`` times the
    sum of its last ``q`` noise terms, which are uniform on [0, 1). The target is ``1 - coupling``
    times that, plus ``coupling`` times the source ``delay`` steps earlier.

    Parameters
    ----------
    n_samples
        The length of each series.
    coupling, delay
        The coupling strength, from 0 to 1, and its delay in steps.
    p, q
        The autoregressive and moving-average orders.
    rho
        The autoregressive coefficient, strictly between -1 and ``1 / p``.
    epsilon, target_epsilon
        The noise amplitude. ``target_epsilon`` overrides it for the target.
    burn_in
        The number of initial steps to discard, in addition to ``delay``.
    rng
        A seed or a Generator.

    Returns
    -------
    source, target : numpy.ndarray
        The two series.

    Examples
    --------
    >>> source, target = coupled_arma(100, coupling=1, rng=0)
    >>> bool((target[15:] == source[:-15]).all())
    True
    """
    n_samples, n_steps, coupling, delay = _validate_parameters(n_samples, burn_in, coupling, delay)
    p = validate_integer("p", p, 1, 1000)
    q = validate_integer("q", q, 1, 1000)
    rho = validate_float("rho", rho, -1, 1)
    if p * rho >= 1 or rho == -1:
        raise ValueError(
            f"rho must be strictly between -1 and 1/p = {1 / p:g} for a stationary series, "
            f"not {rho}"
        )
    epsilon = validate_float("epsilon", epsilon, 1e-100, 1e100)
    if target_epsilon is not None:
        target_epsilon = validate_float("target_epsilon", target_epsilon, 1e-100, 1e100)
    scales = np.array([[epsilon], [target_epsilon or epsilon]])
    noise = np.random.default_rng(rng).random((2, n_steps))
    noise *= scales
    source, target = _simulate_arma(noise, p, q, rho, coupling, delay)[:, -n_samples:]
    return source, target


def coupled_logistic(
    n_samples: int,
    *,
    coupling: float,
    delay: int = 15,
    r: float = 4.0,
    burn_in: int = 1000,
    rng: Seed = None,
) -> tuple[Array, Array]:
    """Simulate two logistic maps ``r x (1 - x)``, with the source coupled into the target.

    The target is ``1 - coupling`` times its own map, plus ``coupling`` times the source ``delay``
    steps earlier. At ``r = 4``, rounding can collapse an orbit onto a fixed point. The simulation
    then restarts from new initial values, and raises ValueError after 20 attempts.

    Parameters
    ----------
    n_samples, coupling, delay, burn_in, rng
        As in :func:`coupled_arma`.
    r
        The parameter of the map, from 1 to 4.

    Returns
    -------
    source, target : numpy.ndarray
        The two series.

    Examples
    --------
    >>> source, target = coupled_logistic(100, coupling=0.8, rng=0)  # synchronised
    >>> bool(np.allclose(target[15:], source[:-15]))
    True
    """
    n_samples, n_steps, coupling, delay = _validate_parameters(n_samples, burn_in, coupling, delay)
    r = validate_float("r", r, 1, 4)
    rng = np.random.default_rng(rng)
    for _ in range(_MAX_ATTEMPTS):
        orbits = _simulate_logistic(rng.random(2), n_steps, r, coupling, delay)
        if r < 4 or (orbits[:, -1] != orbits[:, -2]).all():
            return orbits[0, -n_samples:], orbits[1, -n_samples:]
    raise ValueError(
        f"rounding collapsed an orbit onto a fixed point in all {_MAX_ATTEMPTS} attempts: "
        f"reduce n_samples, which is {n_samples:,}"
    )


def _validate_parameters(
    n_samples: int, burn_in: int, coupling: float, delay: int
) -> tuple[int, int, float, int]:
    n_samples = validate_integer("n_samples", n_samples, 1)
    delay = validate_integer("delay", delay, 1)
    n_steps = n_samples + delay + validate_integer("burn_in", burn_in, 0)
    check_memory_limit(f"{n_steps:,} steps (n_samples + delay + burn_in)", 32 * n_steps)
    return n_samples, n_steps, validate_float("coupling", coupling, 0, 1), delay


@kernel
def _simulate_arma(noise: Array, p: int, q: int, rho: float, coupling: float, delay: int) -> Array:
    """Return series[source or target, time]. Values before time 0 are taken as 0."""
    series = np.empty_like(noise)
    series[:, 0] = x = y = 0.0
    for t in range(1, noise.shape[1]):
        # Keep the latest values in x and y: reloading them from series adds latency to every step.
        x_shocks, y_shocks = noise[0, np.uint64(t - 1)], noise[1, np.uint64(t - 1)]
        for past in range(t - 2, max(t - p, 0) - 1, -1):
            x, y = x + series[0, past], y + series[1, past]
        for past in range(t - 2, max(t - q, 0) - 1, -1):
            x_shocks, y_shocks = x_shocks + noise[0, past], y_shocks + noise[1, past]
        delayed_source = series[0, np.uint64(t - delay)] if t >= delay else 0.0
        x = rho * x + x_shocks
        y = (1 - coupling) * (rho * y + y_shocks) + coupling * delayed_source
        series[0, t], series[1, t] = x, y
    return series


@kernel
def _simulate_logistic(
    initial_values: Array, n_steps: int, r: float, coupling: float, delay: int
) -> Array:
    """Return orbits[source or target, time]. The coupling applies from time ``delay``."""
    orbits = np.empty((2, n_steps))
    x, y = initial_values[0], initial_values[1]
    for t in range(n_steps):
        x, y = r * x * (1 - x), r * y * (1 - y)
        if t >= delay:
            y = (1 - coupling) * y + coupling * orbits[0, t - delay]
        orbits[0, t], orbits[1, t] = x, y
    return orbits
