"""The one rule for a variable's type."""

import numpy as np
import pandas as pd
import pytest

import telib
from telib.book.synthetic_scenarios import WITH_LINK, filter_autoregressive

N = 2000
LAGS = range(1, 6)


def simulate_states(rng):
    model = {"n_states": 20, "n_enabling": 10, "causal_lag": 1}
    return telib.models.random_transition(N, **model, mu_x=0.4, mu_y=0, mu_z=0.9, rng=rng)[0]


def simulate_map(rng):
    return telib.models.coupled_logistic(N, coupling=0, rng=rng)[0]


CONTINUOUS = {
    "floats": lambda rng: rng.random(N),
    "counts": lambda rng: rng.poisson(6, N),
    "counts with gaps": lambda rng: np.where(rng.random(N) < 0.1, np.nan, rng.poisson(6, N)),
    "rare integers": lambda rng: rng.integers(10**6, size=N),
    "rounded random walk": lambda rng: np.rint(rng.normal(size=N).cumsum()),
    "rounded map": lambda rng: np.rint(100 * simulate_map(rng)),
}
CATEGORICAL = {
    "few floats": lambda rng: 0.2 + 0.5 * rng.integers(8, size=N),
    "codes": lambda rng: rng.integers(12, size=N),
    "persistent states": simulate_states,
    "patterns of order 4": lambda rng: telib.ordinal_patterns(rng.random(N), order=4),
    "patterns of order 5": lambda rng: telib.ordinal_patterns(rng.random(N), order=5),
}
LABELS = {
    "strings": lambda rng: rng.poisson(6, N).astype(str),
    "booleans": lambda rng: rng.random(N) < 0.5,
    "pandas categorical": lambda rng: pd.Categorical(rng.poisson(6, N)),
}


@pytest.mark.parametrize("null", ["matched", "shift"])
@pytest.mark.parametrize("kind", CONTINUOUS | CATEGORICAL | LABELS)
def test_each_kind_has_its_type(rng, kind, null):
    source, target = (CONTINUOUS | CATEGORICAL | LABELS)[kind](rng), rng.random(N)
    default, with_bins = (
        telib.surrogate_test(source, target, null=null, n_surrogates=19, n_bins=n_bins)
        for n_bins in (None, 3)
    )
    expected = "continuous" if kind in CONTINUOUS else "categorical"
    assert default.variable_types == {"source": expected, "target": "continuous"}
    assert f"Taken as {expected}: source" in repr(default)
    assert (with_bins.variable_types["source"] == "categorical") == (kind in LABELS)


@pytest.mark.parametrize("kind", ["linear", "eight lags", "square", "variance"])
def test_rounding_changes_no_conclusion(rng, kind):
    pair = np.array(WITH_LINK[kind](N, rng))
    for series in pair, pair[::-1]:
        exact, rounded = (
            telib.scan_lags(*values, LAGS, rng=0)
            for values in (series, np.rint(100 * series).astype(int))
        )
        assert rounded.predicts(0.01) == exact.predicts(0.01) == (series is pair)
        assert rounded.effective == pytest.approx(exact.effective, abs=0.002)


def test_short_counts_are_not_overfitted_by_their_levels():
    def compare_tests(rng):
        pair = WITH_LINK["counts"](300, rng)
        as_integers = telib.scan_lags(*pair, LAGS, n_surrogates=99, rng=rng)
        as_floats = telib.scan_lags(*np.add(pair, 0.5), LAGS, n_surrogates=99, rng=rng)
        return as_integers.predicts(), as_floats.predicts()

    integer_power, float_power = np.mean(telib.repeat(compare_tests, 60, rng=0), axis=0)
    assert integer_power > float_power - 0.1


def test_codes_that_are_taken_as_continuous_keep_their_link(rng):
    source = rng.integers(30, size=N)
    effects = np.resize([1, -1, -1, 1, 1, -1], 30)
    target = filter_autoregressive(0.3 * effects[np.roll(source, 2)] + rng.normal(size=N), 0.5)
    result = telib.scan_lags(source, target, LAGS, n_bins=4, rng=0)
    assert (result.best_lag, result.predicts(1e-4)) == (2, True)


def test_a_network_of_counts_has_its_link(rng):
    source, target = WITH_LINK["counts"](N, rng)
    found = telib.network({"x": source, "y": target, "z": rng.poisson(20, N)}, LAGS, rng=0)
    assert found.links[0][:3] == ("x", "y", 2)
