"""The Random Transition model of Abdul Razak and Jensen."""

import numpy as np

from .._core.checks import Seed, check_memory_limit, validate_float, validate_integer
from .._core.jit import Array, kernel


def random_transition(
    n_samples: int,
    *,
    n_states: int,
    n_enabling: int,
    causal_lag: int,
    mu_x: float,
    mu_y: float,
    mu_z: float,
    rng: Seed = None,
) -> tuple[Array, Array, Array]:
    """Simulate three Markov chains, of which ``z`` gates the transitions of ``x`` and ``y``.

    At each step a series changes with its probability ``mu``, to a uniformly chosen other state.
    The series are stationary from their first sample.

    Parameters
    ----------
    n_samples
        The length of each series.
    n_states
        The number of states of each series.
    n_enabling, causal_lag
        ``x`` and ``y`` may change at time ``t`` only if ``z[t - causal_lag] < n_enabling``.
    mu_x, mu_y, mu_z
        The transition probabilities, from 0 to 1.
    rng
        A seed or a Generator.

    Returns
    -------
    x, y, z : numpy.ndarray
        The states, from 0 to ``n_states - 1``.

    Examples
    --------
    >>> x, y, z = random_transition(
    ...     1000, n_states=2, n_enabling=1, causal_lag=1, mu_x=1, mu_y=0.5, mu_z=0.5, rng=0
    ... )
    >>> bool(((x[1:] != x[:-1]) == (z[:-1] == 0)).all())
    True
    """
    n_samples = validate_integer("n_samples", n_samples, 1)
    n_states = validate_integer("n_states", n_states, 2, 10**6)
    n_enabling = validate_integer("n_enabling", n_enabling, 0, n_states)
    causal_lag = validate_integer("causal_lag", causal_lag, 1)
    mu_x = validate_float("mu_x", mu_x, 0, 1)
    mu_y = validate_float("mu_y", mu_y, 0, 1)
    mu_z = validate_float("mu_z", mu_z, 0, 1)
    check_memory_limit(
        f"n_samples={n_samples:,} with causal_lag={causal_lag:,}", 22 * (n_samples + causal_lag)
    )
    rng = np.random.default_rng(rng)

    def simulate_series(mu: float, is_enabled: Array) -> Array:
        initial_state = int(rng.integers(n_states))
        uniforms = rng.random(len(is_enabled))
        return _simulate_chain(initial_state, n_states, mu, is_enabled, uniforms)

    z = simulate_series(mu_z, np.ones(causal_lag + n_samples, bool))
    is_enabled = z[:n_samples] < n_enabling
    return simulate_series(mu_x, is_enabled), simulate_series(mu_y, is_enabled), z[causal_lag:]


@kernel
def _simulate_chain(
    state: int, n_states: int, mu: float, is_enabled: Array, uniforms: Array
) -> Array:
    """Return the states. A uniform below ``mu`` is still uniform, so it also selects the state."""
    states = np.empty(len(is_enabled), np.int32)
    scale = (n_states - 1) / max(mu, 2.0**-53)
    for t in range(len(states)):
        step = 1 + int(min(uniforms[t] * scale, n_states - 2))
        # Multiplying by the conditions avoids unpredictable branches.
        state += step * (is_enabled[t] & (uniforms[t] < mu))
        state -= n_states * (state >= n_states)
        states[t] = state
    return states
