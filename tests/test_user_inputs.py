"""Input types and invalid inputs, in each function of a source and a target."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import reference_implementations

import telib

SOURCE = np.array([0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0])
TARGET = np.roll(SOURCE, 1)
STRING_LABELS = np.array(["dry", "wet"])

ESTIMATORS = {
    "transfer_entropy": telib.transfer_entropy,
    "local": lambda *pair, **options: np.nanmean(telib.local_transfer_entropy(*pair, **options)),
    "profile": lambda *pair, lag=1, **options: telib.lag_profile(*pair, [lag], **options)[0],
    "test": lambda *pair, **options: (
        telib.surrogate_test(*pair, null="shuffle", **options).statistic
    ),
    "scan": lambda *pair, lag=1, **options: (
        telib.scan_lags(*pair, [lag], null="shuffle", **options).statistic
    ),
}


@pytest.fixture(params=ESTIMATORS)
def estimate_bits(request):
    return lambda *pair, **options: ESTIMATORS[request.param](*pair, base=2, **options)


LABELLINGS = {
    "spins": lambda x: 2 * x - 1,
    "large": lambda x: 2**32 * x,
    "thousands": lambda x: 1000 * x,
    "a multiple of 64 apart": lambda x: 64 * x,
    "extreme": lambda x: np.where(x, 2**63 - 1, -(2**63)),
    "unsigned": lambda x: x.astype(np.uint64) + np.uint64(2**64 - 2),
    "beyond 64 bits": lambda x: [2**70 + int(v) for v in x],
    "booleans": lambda x: x > 0,
    "strings": lambda x: STRING_LABELS[x],
    "list of strings": lambda x: STRING_LABELS[x].tolist(),
    "pandas strings": lambda x: pd.Series(STRING_LABELS[x]),
    "categorical": lambda x: pd.Categorical(STRING_LABELS[x]),
    "categories that are fractions": lambda x: pd.Series(0.2 + x).astype("category"),
    "nullable": lambda x: pd.Series(x, dtype="Int64"),
    "integral floats": lambda x: x * 1.0,
    "large floats": lambda x: x * 1e300,
    "half precision": lambda x: x.astype(np.float16),
    "big-endian": lambda x: x.astype(">i4"),
    "strided": lambda x: np.repeat(x, 2)[::2],
}


@pytest.mark.parametrize("labelling", LABELLINGS)
def test_estimate_is_invariant_to_label_type(estimate_bits, labelling):
    relabel = LABELLINGS[labelling]
    assert estimate_bits(relabel(SOURCE), relabel(TARGET)) == pytest.approx(0.9868, abs=1e-4)


@pytest.mark.parametrize(
    "values",
    [
        0.2 + 0.5 * SOURCE,
        (0.2 + 0.5 * SOURCE).astype(object),
        np.where(SOURCE, np.inf, 0),
        2**40 + SOURCE / 2,
    ],
)
@pytest.mark.parametrize("function_name", ["transfer_entropy", "local", "profile"])
def test_continuous_values_raise_an_error_that_suggests_discretisation(function_name, values):
    with pytest.raises(
        ValueError, match=r"source holds continuous.*quantile_bins.*ordinal_patterns"
    ):
        ESTIMATORS[function_name](values, TARGET)


IS_MISSING = np.isin(np.arange(12), [3, 7])
SOURCES_WITH_MISSING_VALUES = {
    "nan": np.where(IS_MISSING, np.nan, SOURCE),
    "none": np.where(IS_MISSING, None, SOURCE).tolist(),
    "masked": np.ma.array(SOURCE, mask=IS_MISSING),
    "nan among strings": [
        np.nan if is_missing else STRING_LABELS[s] for s, is_missing in zip(SOURCE, IS_MISSING)
    ],
    "nullable": pd.Series(SOURCE, dtype="Int64").mask(IS_MISSING),
    "nullable booleans": pd.Series(SOURCE, dtype="boolean").mask(IS_MISSING),
    "categorical": pd.Series(STRING_LABELS[SOURCE], dtype="category").mask(IS_MISSING),
    "wide labels": np.where(IS_MISSING, np.nan, 1000 * SOURCE),
}


@pytest.mark.parametrize("kind", SOURCES_WITH_MISSING_VALUES)
def test_only_windows_with_a_missing_value_are_dropped(estimate_bits, kind):
    assert estimate_bits(SOURCES_WITH_MISSING_VALUES[kind], TARGET) == pytest.approx(
        0.900, abs=1e-3
    )


def test_observation_count_is_reported():
    result = telib.surrogate_test(SOURCES_WITH_MISSING_VALUES["nan"], TARGET, null="shuffle")
    assert result.n_observations == 9
    assert "9 observations" in repr(result)


def test_missing_patterns_stay_missing_in_the_measures():
    patterns = telib.ordinal_patterns([1, np.nan, 3, 2, 1])
    np.testing.assert_array_equal(patterns, [np.nan] * 4 + [5])
    assert telib.entropy(patterns) == 0


@pytest.mark.parametrize(
    ("source", "target", "options", "message"),
    [
        (np.append(SOURCE, 0), TARGET, {}, "13 samples and 12 samples"),
        (SOURCE, TARGET, {"given": [(SOURCE[1:], 1)]}, r"given\[0\].*12 samples and 11"),
        (pd.Series(SOURCE), pd.Series(TARGET, index=range(1, 13)), {}, "indexes .* differ"),
        (pd.Series(SOURCE), pd.Series(TARGET)[::-1], {}, "indexes .* differ"),
        (pd.Series(SOURCE, pd.date_range("2020", periods=12))[::-1], TARGET, {}, "not increasing"),
        (np.zeros((2000, 5)), np.zeros((2000, 5)), {}, "set axis"),
        (np.zeros((3, 50)), np.zeros((3, 50)), {"axis": 2}, "axis must be"),
        (np.zeros((2, 2, 9)), np.zeros((2, 2, 9)), {"axis": 2}, "3-D"),
        ([[0, 1, 0], [1]], [[0, 1, 0], [1]], {"axis": 1}, "unequal length"),
        (SOURCE, TARGET, {"lag": 0}, "lags? must be an integer from 1"),
        (SOURCE, TARGET, {"lag": -1}, "lags? must be an integer from 1"),
        (SOURCE, TARGET, {"lag": 1.5}, "must be an integer"),
        (SOURCE, TARGET, {"lag": "1"}, "must be an integer"),
        (SOURCE, TARGET, {"lag": 12}, "need 13, and the series has 12"),
        (SOURCE, TARGET, {"target_lag": 0}, "target_lag"),
        (SOURCE, TARGET, {"source_history": 0}, "source_history"),
        (SOURCE, TARGET, {"target_history": 10**6}, "target_history .* to 1,000"),
        (SOURCE, TARGET, {"given": (SOURCE, 1)}, r"\(series, lag\) pairs"),
        (SOURCE, TARGET, {"given": [(SOURCE, -1)]}, r"lag of given\[0\]"),
        (SOURCE, TARGET, {"histroy": 2}, "histroy"),
        ([], [], {}, "source must have 1 to"),
        (None, TARGET, {}, "source must be a series"),
        (SOURCE * 1j, TARGET, {}, "complex"),
        (SOURCE * np.nan, TARGET, {}, "touches a gap"),
    ],
)
def test_invalid_input_raises_a_specific_error(estimate_bits, source, target, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimate_bits(source, target, **options)


def test_index_mismatch_is_detected_after_discretisation(rng):
    x = pd.Series(rng.random(50))
    with pytest.raises(ValueError, match="indexes"):
        telib.transfer_entropy(telib.quantile_bins(x[1:], 2), telib.ordinal_patterns(x[:-1]))


def test_no_window_spans_two_trials(estimate_bits):
    assert estimate_bits(
        [SOURCE, SOURCE, SOURCE], [TARGET, TARGET, TARGET], axis=1
    ) == pytest.approx(0.9868, abs=1e-4)


def test_conditioning_on_the_source_gives_zero(estimate_bits, rng):
    source = rng.integers(0, 2, (3, 50))
    assert estimate_bits(source, np.roll(source, 1, 1), given=[(source, 1)], axis=1) == 0


def test_each_condition_has_its_own_lag(estimate_bits, rng):
    source, first, second = rng.integers(0, 2, (3, 4000))
    target = np.roll(source, 1) ^ np.roll(first, 2) ^ np.roll(second, 5)
    assert estimate_bits(source, target, given=[(first, 2), (second, 5)]) > 0.99
    assert estimate_bits(source, target, given=[(first, 5), (second, 2)]) < 0.01


@pytest.mark.parametrize(("n_states", "history"), [(2, 64), (37, 3)])
def test_large_state_spaces_match_reference(estimate_bits, rng, n_states, history):
    source = rng.integers(0, n_states, 100)
    target = np.where(np.arange(100) % 80 == 79, source, 0)
    expected = reference_implementations.compute_transfer_entropy(
        source, target, target_history=history
    ) / np.log(2)
    assert estimate_bits(source, target, target_history=history) == pytest.approx(
        expected, abs=1e-12
    )


def test_memory_scales_with_sample_count_and_not_state_count(rng):
    source, target = rng.integers(0, 1000, (2, 100_000))
    telib.transfer_entropy(source, target, target_history=50)  # compiles
    tracemalloc.start()
    telib.transfer_entropy(source, target, target_history=50)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 200 * len(source)


def test_delay_is_detected_by_scan_lags_and_not_by_target_history(rng):
    source = rng.integers(0, 2, 2000)
    target = np.roll(source, 2)
    assert telib.transfer_entropy(source, target, target_history=2) < 0.005
    assert telib.scan_lags(source, target, range(1, 6)).best_lag == 2


@pytest.mark.parametrize("null", ["matched", "shift", "shuffle"])
class TestSignificance:
    def test_a_constant_source_gives_zero_and_p_one(self, rng, null):
        result = telib.surrogate_test(np.ones(200), rng.integers(0, 3, 200), null=null)
        assert (result.statistic, result.pvalue) == (0, 1)

    def test_an_exact_copy_never_gives_p_zero(self, rng, null):
        source = rng.integers(0, 2, 200)
        result = telib.surrogate_test(source, np.roll(source, 1), null=null, n_surrogates=20)
        assert result.pvalue == result.smallest_pvalue == 1 / 21

    def test_undersampled_table_is_not_significant_and_is_reported(self, rng, null):
        source, target = (telib.ordinal_patterns(x, order=4) for x in rng.random((2, 500)))
        result = telib.surrogate_test(source, target, null=null, rng=0, base=2)
        assert result.statistic > 1
        assert result.pvalue > 0.05
        assert abs(result.effective) < 0.05
        assert "undersampled" in repr(result)

    def test_the_same_rng_gives_the_same_result(self, rng, null):
        pair = rng.integers(0, 2, (2, 300))
        first, second = (telib.surrogate_test(*pair, null=null, rng=5) for _ in range(2))
        np.testing.assert_array_equal(first.null_distribution, second.null_distribution)


@pytest.mark.parametrize("null", ["matched", "shift"])
def test_short_series_error_states_the_minimum_length(rng, null):
    with pytest.raises(ValueError, match=r"too short.*at least 31 samples, and has 14"):
        telib.surrogate_test(np.arange(14), np.arange(14), null=null)
    source = rng.integers(0, 2, 31)
    assert telib.surrogate_test(source, np.roll(source, 1), null=null).smallest_pvalue < 0.05
