"""Parameter validation rules and run counts shared by the Ising chapters."""

from dataclasses import replace

from ..utilities import parameters
from ..utilities.runs import Runs

PAPER_N_SAMPLES = 100_000

_SIZE_RULE = parameters.require_integer(4, 1000)
PARAMETER_RULES = {
    "seed": parameters.SEED,
    "n_runs": parameters.require_integer(1, 10_000),
    "n_samples": parameters.require_integer(200, 10**6),
    "sizes": parameters.require_sorted_list(_SIZE_RULE),
    "size": _SIZE_RULE,
    "start": parameters.require_choice("up", "down", "random"),
    "scheduler": parameters.parse_address,
}


def scale_runs(size: int, runs: Runs) -> Runs:
    """Multiply ``runs.n_runs`` by ``100 // size``, clipped to between 1 and 8.

    A small lattice is cheap to simulate, and its magnetisation reversals increase the variance.
    """
    return replace(runs, n_runs=runs.n_runs * min(max(100 // size, 1), 8))


def get_opposite_start(start: str) -> tuple[str, str]:
    """Return the initial state opposite to ``start``, and its label for a claim's ``readings``."""
    opposite = "up" if start == "down" else "down"
    return opposite, f"a lattice that starts all {opposite}"
