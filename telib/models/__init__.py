"""Simulated systems with a known coupling."""

from ._coupled import coupled_arma, coupled_logistic
from ._ising import Gate, IsingRun, ising
from ._random_transition import random_transition

__all__ = ["Gate", "IsingRun", "coupled_arma", "coupled_logistic", "ising", "random_transition"]
