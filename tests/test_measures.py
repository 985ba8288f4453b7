import math
import subprocess
import sys

import numpy as np
import pytest
import reference_implementations
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import telib


@st.composite
def draw_case(draw):
    """Draw trials with missing values, the options, and the reference windows."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 3)), draw(st.sampled_from([25, 64, 65, 200]))
    missing_fraction = draw(st.sampled_from([0, 0, 0.05]))

    def draw_series():
        labels = rng.integers(0, draw(st.sampled_from([1, 2, 2, 3, 12, 70, 200])), shape)
        values = labels * draw(st.sampled_from([1, -2, 1000])) + draw(st.integers(-70, 70))
        return np.where(rng.random(shape) < missing_fraction, np.nan, values)

    options = {
        "lag": draw(st.integers(1, 6)),
        "target_history": draw(st.integers(0, 7)),
        "source_history": draw(st.integers(1, 4)),
        "target_lag": draw(st.integers(1, 4)),
        "given": [(draw_series(), lag) for lag in draw(st.lists(st.integers(0, 5), max_size=2))],
    }
    source, target = draw_series(), draw_series()
    rows = {}
    for k in range(shape[0]):
        trial_options = options | {"given": [(z[k], lag) for z, lag in options["given"]]}
        trial_rows = reference_implementations.build_windows(source[k], target[k], **trial_options)
        rows |= {(k, t): row for t, row in trial_rows.items()}
    assume(rows)
    return source, target, options | {"axis": 1}, rows


@settings(max_examples=300)
@given(draw_case())
def test_transfer_entropy_matches_reference_and_is_nonnegative(case):
    source, target, options, rows = case
    value = telib.transfer_entropy(source, target, **options)
    assert value == pytest.approx(
        reference_implementations.compute_information(list(rows.values())), abs=1e-12
    )
    assert value >= 0


@given(draw_case())
def test_local_values_match_reference_and_average_to_transfer_entropy(case):
    source, target, options, rows = case
    expected = np.full(target.shape, np.nan)
    expected[tuple(zip(*rows))] = reference_implementations.compute_local_values(
        list(rows.values())
    )
    local = telib.local_transfer_entropy(source, target, **options)
    np.testing.assert_allclose(local, expected, atol=1e-12)
    assert np.nanmean(local) == pytest.approx(telib.transfer_entropy(source, target, **options))


@given(draw_case())
def test_transfer_entropy_is_invariant_to_relabelling_and_transposition(case):
    source, target, options, _ = case
    transposed_options = options | {"axis": 0, "given": [(z.T, lag) for z, lag in options["given"]]}
    relabelled = source * 7919 % 1000003, target * -(2.0**40)
    assert telib.transfer_entropy(
        relabelled[0].T, relabelled[1].T, **transposed_options
    ) == pytest.approx(telib.transfer_entropy(source, target, **options), abs=1e-12)


@given(draw_case(), st.lists(st.integers(1, 6), min_size=1, max_size=8))
def test_lag_profile_matches_single_lags(case, lags):
    source, target, options, rows = case
    assume(len(rows) > 20)
    del options["lag"]
    expected = [telib.transfer_entropy(source, target, lag=lag, **options) for lag in lags]
    np.testing.assert_allclose(
        telib.lag_profile(source, target, lags, **options), expected, atol=1e-12
    )


@pytest.mark.parametrize("n", [127, 128, 2049, 5000])
def test_bit_packed_counts_match_reference_across_word_boundaries(rng, n):
    source, target = rng.integers(0, 2, (2, n)).astype(float)
    source[40], lags = np.nan, [1, 2, 63, 64, 65, 66, 120]
    expected = [
        reference_implementations.compute_transfer_entropy(source, target, lag=lag) for lag in lags
    ]
    np.testing.assert_allclose(telib.lag_profile(source, target, lags), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("n_states", "history", "lag"), [(2, 1, 1), (2, 5, 1), (3, 1, 4), (30, 1, 1)]
)
def test_transfer_entropy_matches_pyinform(rng, n_states, history, lag):
    pyinform = pytest.importorskip("pyinform", reason="pyinform has binaries for x86-64 only")
    source, noise = rng.integers(0, n_states, (2, 20_000))
    target = np.where(rng.random(len(source)) < 0.3, np.roll(source, lag), noise)
    expected = pyinform.transfer_entropy(
        source[: len(source) - lag + 1], target[lag - 1 :], history
    )
    actual = telib.transfer_entropy(source, target, lag=lag, target_history=history, base=2)
    assert actual == pytest.approx(expected, abs=1e-10)


def test_entropy_and_mutual_information_obey_the_chain_rule(rng):
    x = rng.integers(0, 5, 1000)
    y = (x + rng.integers(0, 2, 1000)) % 5
    frequencies = np.bincount(x) / 1000
    assert telib.entropy(x) == pytest.approx(-(frequencies * np.log(frequencies)).sum())
    assert telib.mutual_information(x, y) == pytest.approx(
        telib.entropy(x) + telib.entropy(y) - telib.entropy(5 * x + y)
    )
    assert telib.entropy(x, given=[(y, 0)]) == pytest.approx(
        telib.entropy(5 * x + y) - telib.entropy(y)
    )
    assert telib.entropy(np.arange(10_000)) == pytest.approx(math.log(10_000))


def test_rate_of_change_skips_missing_values_and_trial_boundaries():
    assert telib.rate_of_change([0, 1, np.nan, 0, 0]) == 0.5
    assert telib.rate_of_change([[0, 0, 0], [1, 1, 0]], axis=1) == 0.25


def test_import_does_not_load_optional_dependencies():
    code = "import sys, telib; sys.exit(bool({'matplotlib', 'pandas', 'tqdm'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("n", [647, 2049, 9000, 9001])  # spans blocks and enables pair counting
@pytest.mark.parametrize("n_states", [2, 3, 7])
def test_long_series_with_missing_values_match_reference(rng, n, n_states):
    x, y = np.where(rng.random((2, n)) < 0.03, np.nan, rng.integers(0, n_states, (2, n)))
    rows = [row for row in zip(y[3:], x, y[2:]) if not np.isnan(row).any()]
    assert telib.transfer_entropy(x, y, lag=3) == pytest.approx(
        reference_implementations.compute_information(rows)
    )


@pytest.mark.parametrize("dtype", ["i1", "i2", "i8", "f4", "f8"])
@pytest.mark.parametrize(
    "labels", [(-63, 0, 62), (-65, -64, 1), (5, 63, 64), (-128, 0, 127), (-1, 1, 2), (7, 9, 30)]
)
def test_integers_at_the_fast_path_bounds_stay_distinct(dtype, labels):
    x = np.array(labels, dtype).repeat([1200, 599, 1])  # the last label occurs once, at the end
    frequencies = np.array([1200, 599, 1]) / 1800
    assert telib.entropy(x) == pytest.approx(-(frequencies * np.log(frequencies)).sum())


def test_lag_profile_over_several_word_chunks_matches_single_lags(rng):
    x, y = np.where(rng.random((2, 300_001)) < 0.01, np.nan, rng.integers(0, 2, (2, 300_001)))
    lags = [1, 63, 64, 65, 140_000, 299_990]
    expected = [telib.transfer_entropy(x, y, lag=lag) for lag in lags]
    np.testing.assert_allclose(telib.lag_profile(x, y, lags), expected)


@pytest.mark.parametrize("n_states", [2, 7])  # bit-packed and row-wise counting
def test_lag_profile_skips_leading_missing_values_of_the_target(rng, n_states):
    x, y = rng.integers(0, n_states, (2, 900)).astype(float)
    y[:700], lags = np.nan, [1, 5, 650, 702, 850]
    expected = [reference_implementations.compute_transfer_entropy(x, y, lag=lag) for lag in lags]
    np.testing.assert_allclose(telib.lag_profile(x, y, lags), expected, atol=1e-12)


def test_lag_profile_raises_if_any_lag_has_no_complete_window():
    source = [np.nan, np.nan, 0, 1, 0]
    target = [0, 1, 1, 0, 1]
    with pytest.raises(ValueError, match="touches a gap"):
        telib.lag_profile(source, target, [1, 3])


@pytest.mark.parametrize("other", [1, 1000])
def test_negative_zero_equals_zero(other):
    assert telib.entropy(np.array([0.0, -0.0, other, other]), base=2) == pytest.approx(1)


def test_weak_dependence_is_not_rounded_to_zero():
    x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [5001, 5000, 5000, 5000], axis=1)
    expected = reference_implementations.compute_information(
        [(a, b, ()) for a, b in zip(x.tolist(), y.tolist())]
    )
    assert 0 < expected < 1e-8
    assert telib.mutual_information(x, y) == pytest.approx(expected, rel=1e-4)
