"""The two models of Ramos and Macau, symbolised as ordinal patterns, and their settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ... import models, ordinal_patterns
from ..._core.jit import Array

SymbolPair = tuple[Array, Array]  # the ordinal patterns of (source, target)

DELAY = 15  # coupling delay in samples
MODEL_LABELS = {"arma": "ARMA", "logistic": "logistic maps"}
COUPLINGS = np.arange(1, 11) / 10  # not from the paper


@dataclass(frozen=True)
class Experiment:
    """A model's parameters and the ``order`` of its ordinal patterns.

    ``reverse`` swaps source and target. The fields from ``p`` on apply only to ``model="arma"``,
    where ``rho`` is the sum of the ``p`` autoregressive coefficients.
    """

    model: str
    coupling: float
    order: int = 2
    reverse: bool = False
    p: int = 1
    rho: float = 0.5
    epsilon: float = 0.5
    target_epsilon: float | None = None

    def simulate_symbols(self, n: int, rng: np.random.Generator) -> SymbolPair:
        """Return (source, target) patterns that give ``n`` observations at a lag of ``DELAY``."""
        length = n + DELAY + self.order - 1
        if self.model == "logistic":
            pair = models.coupled_logistic(length, coupling=self.coupling, rng=rng)
        else:
            pair = models.coupled_arma(
                length,
                coupling=self.coupling,
                p=self.p,
                rho=self.rho / self.p,
                epsilon=self.epsilon,
                target_epsilon=self.target_epsilon,
                rng=rng,
            )
        x, y = (compute_patterns(series, self.order) for series in pair)
        return (y, x) if self.reverse else (x, y)

    @property
    def stream_name(self) -> str:
        """The suffix of the names of this experiment's random streams.

        It omits ``rho``, ``epsilon`` and ``target_epsilon``, so that experiments that differ only
        in those fields use common random numbers.
        """
        return f"{self.model} {float(self.coupling)} {self.order} {self.reverse} {self.p}"


# For each reading of eq. 1, a function that applies the noise ``level`` to the ``base`` experiment.
NOISE_READINGS: dict[str, Callable[[Experiment, float], Experiment]] = {
    "eq. 1 as we have it": lambda base, level: replace(base, epsilon=level),
    "ρ = 1 − ε": lambda base, level: replace(base, epsilon=level, rho=1 - level),
    "ε changed in Y alone": lambda base, level: replace(base, target_epsilon=level),
}


def sweep_couplings(model: str) -> list[Experiment]:
    """Return an experiment on ``model`` for each value in ``COUPLINGS``."""
    return [Experiment(model, coupling) for coupling in COUPLINGS.tolist()]


def compute_patterns(series: Array, order: int) -> Array:
    """Return the ordinal patterns of ``series``, less the first ``order - 1`` (incomplete) ones."""
    return np.asarray(ordinal_patterns(series, order=order)[order - 1 :], np.int8)
