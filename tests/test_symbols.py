import numpy as np
import pandas as pd
import pytest
import reference_implementations
from hypothesis import given
from hypothesis import strategies as st

import telib

TIED_VALUES = st.lists(
    st.sampled_from([0, 0, 0, 1, 2, 2.5, 7, 9, np.nan]), min_size=20, max_size=60
)


@given(TIED_VALUES, st.integers(2, 6), st.integers(1, 3))
def test_patterns_match_reference_with_ties_and_missing_values(values, order, delay):
    actual = telib.ordinal_patterns(values, order=order, delay=delay)
    np.testing.assert_array_equal(
        actual, reference_implementations.compute_ordinal_patterns(values, order, delay)
    )


def test_patterns_do_not_span_trials(rng):
    trials = rng.integers(0, 50, (1500, 3))
    expected = [
        reference_implementations.compute_ordinal_patterns(trial, 4, 2) for trial in trials.T
    ]
    np.testing.assert_array_equal(
        telib.ordinal_patterns(trials, order=4, delay=2, axis=0).T, expected
    )


def test_ties_rank_by_index():
    assert telib.ordinal_patterns([5, 5, 5])[-1] == telib.ordinal_patterns([1, 2, 3])[-1]


@given(TIED_VALUES, st.integers(2, 8))
def test_quantile_bins_are_monotonic_and_use_all_possible_bins(values, n_bins):
    values = np.array([*values, 0])
    bins = telib.quantile_bins(values, n_bins)
    is_observed = ~np.isnan(values)
    np.testing.assert_array_equal(np.isnan(bins), ~is_observed)
    pairs = np.unique([values[is_observed], bins[is_observed]], axis=1)
    assert len(set(pairs[0])) == pairs.shape[1]
    assert (np.diff(pairs[1]) >= 0).all()
    assert set(pairs[1]) == set(range(min(n_bins, pairs.shape[1])))


@pytest.mark.parametrize(
    ("values", "n_bins", "sizes"),
    [
        (np.arange(100.0), 4, [25] * 4),
        (np.arange(200.0), 100, [2] * 100),
        ([0] * 4 + [1] * 4 + [2], 2, [4, 5]),
        ([0] * 9 + [1], 2, [9, 1]),
        ([0] * 70 + list(range(1, 31)), 4, [70, 10, 10, 10]),
        (list(range(30)) + [99] * 70, 4, [10, 10, 10, 70]),
    ],
)
def test_quantile_bins_balance_the_remainder_after_a_frequent_value(values, n_bins, sizes):
    assert np.bincount(telib.quantile_bins(values, n_bins).astype(int)).tolist() == sizes


@pytest.mark.parametrize("n_bins", [7, 65, 300])
def test_uniform_bins_match_a_histogram(rng, n_bins):
    values = rng.normal(size=500)
    sizes = np.bincount(telib.uniform_bins(values, n_bins).astype(int))
    np.testing.assert_array_equal(sizes, np.histogram(values, n_bins)[0])
    np.testing.assert_array_equal(telib.uniform_bins([3, None, 3], 4), [0, np.nan, 0])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: telib.ordinal_patterns(range(99), order=13), "order .* 2 to 12"),
        (lambda: telib.ordinal_patterns([1, 2]), "needs 3 samples"),
        (lambda: telib.ordinal_patterns(np.zeros((9, 9))), "set axis"),
        (lambda: telib.ordinal_patterns(list("abc")), "real numbers"),
        (lambda: telib.quantile_bins([1, 2], 1), "n_bins"),
        (lambda: telib.quantile_bins([np.nan], 2), "no observed values"),
        (lambda: telib.uniform_bins([1, np.inf], 2), "infinite"),
    ],
)
def test_invalid_input_is_rejected(function, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function()


def test_combined_symbols_act_as_one_source(rng):
    a, b = rng.integers(0, 2, (2, 5000))
    target = np.roll(a ^ b, 1)
    assert telib.transfer_entropy(a, target, base=2) < 0.01
    assert telib.transfer_entropy(telib.combine_symbols(a, b), target, base=2) > 0.99


def test_combined_symbols_keep_gaps_and_the_index():
    a = pd.Series([0, 1, np.nan, 0, 1, 0], range(10, 16), name="a")
    joint = telib.combine_symbols(list("xyxxyy"), a, [2**60] * 6)
    assert (joint.name, joint.index.tolist()) == (None, a.index.tolist())
    assert joint.factorize()[0].tolist() == [0, 1, -1, 0, 1, 2]
    with pytest.raises(ValueError, match=r"indexes of series\[0\] and series\[1\] differ"):
        telib.combine_symbols(a, a[::-1])
    with pytest.raises(ValueError, match=r"series\[1\] holds continuous values"):
        telib.combine_symbols(a, a / 2)
    with pytest.raises(TypeError, match="at least 2 series"):
        telib.combine_symbols([a, a])


@pytest.mark.parametrize("axis", [0, 1])
def test_combined_trials_keep_their_shape(rng, axis):
    a, b = rng.integers(0, 3, (2, 40, 5))
    joint = telib.combine_symbols(a, b, axis=axis)
    np.testing.assert_array_equal(
        pd.factorize(joint.ravel())[0], pd.factorize((3 * a + b).ravel())[0]
    )


@pytest.mark.parametrize("n_states", [3, 4, 6])
def test_combined_persistent_symbols_are_categorical(rng, n_states):
    a, b = np.cumsum(rng.random((2, 3000)) < 0.2, axis=1) % n_states
    result = telib.surrogate_test(telib.combine_symbols(a, b), np.roll(a + b, 1) % 2, rng=0)
    assert result.variable_types["source"] == "categorical"
