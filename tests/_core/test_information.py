import numpy as np
import pytest
import reference_implementations
from hypothesis import given
from hypothesis import strategies as st

from telib._core.information import bind_information

STATE_COUNTS = st.sampled_from([1, 2, 7, 300])


@given(st.integers(0, 2**32), st.integers(1, 400), STATE_COUNTS, STATE_COUNTS, STATE_COUNTS)
def test_bind_information_matches_reference(seed, n, n_conditions, n_fixed, n_states):
    rng = np.random.default_rng(seed)
    condition = rng.integers(n_conditions, size=n)
    fixed = rng.integers(-1, n_fixed, size=n)
    compute_information = bind_information((condition, n_conditions), (fixed, n_fixed), n_states)
    for codes in rng.integers(n_states, size=(2, n)):
        rows = [row for row in zip(codes, fixed, condition) if row[1] >= 0]
        expected = reference_implementations.compute_information(rows) if rows else 0
        assert compute_information(codes) == pytest.approx(expected, abs=1e-12)
