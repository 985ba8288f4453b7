import json
import os
import subprocess
import sys

import numpy as np

import telib
from telib import models


def compute_kernel_outputs():
    """Call every kernel of the measures, the discretisation functions and the models."""
    x, y = models.coupled_arma(700, coupling=0.5, rng=0)
    x[5] = np.nan
    a = telib.quantile_bins(x, 2)
    b = telib.ordinal_patterns(y, order=2)
    rates = {"mu_x": 0.5, "mu_y": 0.5, "mu_z": 0.5}
    run = models.ising(15, np.linspace(1, 4, 64), 3, gate=models.Gate(lag=1), burn_in=1, rng=0)
    outputs = [
        telib.transfer_entropy(a, b, lag=15),
        telib.transfer_entropy(1000 * a, b > 0, target_history=70),
        telib.local_transfer_entropy(a, b),
        telib.lag_profile(a, b, range(12, 18)),
        telib.entropy(np.array(["a", "bc", "a"])),
        *(telib.entropy(np.array([0, 1, 100], dtype)) for dtype in "bBhiQf"),
        models.coupled_logistic(20, coupling=0.2, burn_in=0, rng=0),
        models.random_transition(50, n_states=3, n_enabling=1, causal_lag=2, rng=0, **rates),
        run.spins,
        run.energy,
        run.magnetisation,
    ]
    return np.concatenate(outputs, axis=None).tolist()


def test_results_are_equal_with_jit_disabled():
    command = [sys.executable, "-W", "error::RuntimeWarning", __file__]
    interpreted_output = subprocess.check_output(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    np.testing.assert_allclose(json.loads(interpreted_output), compute_kernel_outputs(), atol=1e-12)


if __name__ == "__main__":
    print(json.dumps(compute_kernel_outputs()))
