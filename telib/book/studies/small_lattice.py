"""The gated 3 × 3 lattice, solved from its transition matrix. It uses no random numbers."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigs

from ..._core.checks import validate_integer
from ..._core.jit import Array
from ...models import Gate

SIZE = 3
MAX_LAG = 12  # each unit of gate.lag doubles the number of states

_STATES = np.arange(2 ** (SIZE * SIZE))
# SPINS[state, row, column]; a state's binary digits are its spins.
SPINS = (2 * (_STATES[:, None] >> np.arange(SIZE * SIZE) & 1) - 1).reshape(-1, SIZE, SIZE)


def compute_mean_magnetisation(temperature: float, gate: Gate) -> float:
    """Return the stationary mean magnetisation per site, rounded to nine decimals."""
    mean = float(compute_stationary_distribution(temperature, gate) @ SPINS.mean(axis=(1, 2)))
    return round(mean, 9) + 0.0  # adding 0.0 converts -0.0 to 0.0


def compute_stationary_distribution(temperature: float, gate: Gate) -> Array:
    """Return the stationary probability of each state in ``SPINS``.

    With ``gate.lag == 0``, which the simulator does not support, the gate reads its source at each
    attempted flip.
    """
    lag = validate_integer("gate.lag", gate.lag, 0, MAX_LAG)
    is_source_up = SPINS[:, *gate.source] == 1
    if lag == 0:
        sweep_matrix = _build_sweep_matrix(temperature, gate, is_source_up)
        return _find_fixed_point(
            LinearOperator(sweep_matrix.shape, lambda p: p @ sweep_matrix, dtype=float)
        )
    closed_matrix = _build_sweep_matrix(temperature, gate, is_open=False)
    open_matrix = _build_sweep_matrix(temperature, gate, is_open=True)

    def apply_transition(probabilities: Array) -> Array:
        # The chain is Markov once its state holds the source's last `lag` values, oldest first.
        was_down, was_up = probabilities.reshape(2, -1, len(_STATES))
        next_probabilities = was_down @ closed_matrix + was_up @ open_matrix
        return np.stack(
            [next_probabilities * ~is_source_up, next_probabilities * is_source_up], axis=1
        ).ravel()

    n_states = 2**lag * len(_STATES)
    joint = _find_fixed_point(LinearOperator((n_states, n_states), apply_transition, dtype=float))
    return joint.reshape(-1, len(_STATES)).sum(axis=0)


def _build_sweep_matrix(temperature: float, gate: Gate, is_open: Array | bool) -> Array:
    """Return the transition matrix of one sweep, indexed ``[from_state, to_state]``."""
    field = sum(np.roll(SPINS, step, axis) for step in (-1, 1) for axis in (1, 2))
    acceptance = np.exp(np.minimum(0, -2 * SPINS * field / temperature))
    for row, column in gate.targets:
        acceptance[:, row, column] *= is_open
    attempt_matrix = np.zeros((len(_STATES), len(_STATES)))
    flipped_states = _STATES[:, None] ^ (1 << np.arange(SIZE * SIZE))
    attempt_matrix[_STATES[:, None], flipped_states] = (
        acceptance.reshape(len(_STATES), -1) / SIZE**2
    )
    attempt_matrix[_STATES, _STATES] = 1 - attempt_matrix.sum(axis=1)
    return np.linalg.matrix_power(attempt_matrix, SIZE**2)


def _find_fixed_point(step: LinearOperator) -> Array:
    """Return the leading eigenvector of ``step``, normalised to sum to 1."""
    _, vectors = eigs(step, k=1, which="LR", v0=np.ones(step.shape[0]), tol=1e-12)
    return (vectors[:, 0] / vectors[:, 0].sum()).real
