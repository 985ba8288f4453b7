"""The default test's kernels, each beside a slow reference implementation."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telib.significance._deterministic_terms import _find_change_point
from telib.significance._permutation import Strata, StratifiedPermuter, _split_strata
from telib.significance._regression import (
    Factor,
    Regression,
    Terms,
    _analyze_variance,
    _sum_lagged_products,
)
from telib.significance._seasonality import _average_around
from telib.significance._source import _read_lagged
from telib.significance._table_statistic import TableTest
from telib.significance._variables import _average_exponentially

SEEDS = st.integers(0, 2**32).map(np.random.default_rng)


@given(SEEDS, st.sampled_from([5, 100, 2049, 5000]), st.booleans())
def test_lagged_products(rng, n, squared):
    columns, vectors = rng.normal(size=(2, 2, n))
    lags = rng.integers(n, size=rng.integers(1, 10))
    expected = [
        [v[k:] @ c[: n - k] ** (1 + squared) for c in columns for k in lags] for v in vectors
    ]
    np.testing.assert_allclose(
        _sum_lagged_products(columns, lags, vectors, squared), expected, atol=1e-9
    )


@given(SEEDS)
def test_the_change_point_of_a_segment(rng):
    feature = rng.normal(size=30)
    segment = feature[5:25]
    gains = [
        (segment[:k] - segment.mean()).sum() ** 2 / (k * (20 - k) / 20 + 1) for k in range(1, 21)
    ]
    assert _find_change_point(feature, 5, 25) == (
        pytest.approx(max(gains)),
        5,
        6 + np.argmax(gains),
        25,
    )


@given(SEEDS, st.integers(1, 11))
def test_the_mean_around_each_frequency(rng, reach):
    rows = rng.normal(size=(2, 12))
    mirrored = np.hstack([rows[:, reach:0:-1], rows, rows[:, ::-1]])
    expected = [mirrored[:, i + 1 : i + 1 + 2 * reach].mean(axis=1) for i in range(12)]
    np.testing.assert_allclose(_average_around(rows, reach), np.transpose(expected), atol=1e-12)


@given(SEEDS)
def test_exponential_moving_averages(rng):
    is_observed = rng.random((2, 12)) < 0.7
    features, decays = rng.normal(size=(2, 2, 12)) * is_observed, rng.random(2)
    means = _average_exponentially(features.reshape(2, -1), is_observed.ravel(), 2, decays).reshape(
        2, 2, 2, 12
    )
    for k, d, trial, t in np.ndindex(means.shape):
        weights = decays[d] ** np.arange(t, -1, -1) * is_observed[trial, : t + 1]
        expected = weights @ features[k, trial, : t + 1] / (weights.sum() + 1)
        assert means[k, d, trial, t] == pytest.approx(expected)


@given(SEEDS)
def test_each_term_is_the_best_that_a_refit_would_find(rng):
    columns, rows = rng.normal(size=(3, 200)).cumsum(axis=1), np.arange(200) >= 5
    output = np.roll(columns[0], 2) - np.roll(columns[1], 4) + rng.normal(size=200)
    fit = Regression(output[None], rows)
    fit.select_terms_forward([Terms(None, columns, np.arange(1, 6))])

    def compute_residuals(terms):
        table = np.transpose([np.ones(200), *terms])[rows]
        return output[rows] - table @ np.linalg.lstsq(table, output[rows])[0]

    selected, candidates = [], [np.roll(column, lag) for column in columns for lag in range(1, 6)]
    for term in fit.selected:
        selected.append(
            min(candidates, key=lambda term: np.sum(compute_residuals([*selected, term]) ** 2))
        )
        np.testing.assert_array_equal(term.column, selected[-1])
    assert len(selected) >= 2
    np.testing.assert_allclose(fit.residuals[0, rows], compute_residuals(selected), atol=1e-8)


@given(SEEDS, st.floats(0, 3))
def test_strata(rng, spread):
    fitted, order = spread * rng.normal(size=(2, 300)), np.arange(300)

    def split_stratum(members):
        scatter = fitted[:, members].var(axis=1) * len(members)
        if len(members) < 24 or scatter.max() <= 1:
            return [sorted(members)]
        values = fitted[scatter.argmax(), members]
        return split_stratum(members[values < values.mean()]) + split_stratum(
            members[values >= values.mean()]
        )

    edges = _split_strata(fitted, order, np.array([0, 100, 300]))
    strata = [sorted(part) for part in np.split(order, edges[1:-1])]
    assert strata == split_stratum(np.arange(100)) + split_stratum(np.arange(100, 300))


@given(SEEDS)
def test_read_lagged(rng):
    flat, times, lags = rng.normal(size=(2, 20)), rng.permutation(20)[:9], rng.integers(-30, 30, 4)
    expected = [[np.roll(row, lag)[times] for lag in lags] for row in flat]
    np.testing.assert_array_equal(_read_lagged(flat, lags, times), expected)


@given(SEEDS)
def test_analysis_of_variance(rng):
    codes, rows = rng.integers(-1, 4, size=100), rng.random(100) < 0.8
    residuals, lags = rng.normal(size=(100, 2)) * rows[:, None], np.array([1, 7])
    for lag, gain, dof in zip(lags, *_analyze_variance(codes, 5, lags, residuals, rows)):
        groups = [residuals[lag:][(codes[:-lag] == k) & rows[lag:]] for k in range(4)]
        assert gain == pytest.approx(sum(len(g) * (g.mean(axis=0) ** 2).sum() for g in groups))
        assert dof == 3


@given(SEEDS)
def test_a_factor_removes_the_mean_of_every_level(rng):
    codes, rows = rng.integers(30, size=600), np.arange(600) >= 3
    response = 3 * rng.normal(size=30)[np.roll(codes, 2)] + rng.normal(size=600)
    fit = Regression(response[None], rows)
    fit.select_terms_forward([], [Factor(None, codes, 30, np.array([2]), np.ones(1), codes >= 0)])
    dummies = (np.roll(codes, 2)[:, None] == np.arange(30))[rows] * 1.0
    expected = response[rows] - dummies @ np.linalg.lstsq(dummies, response[rows])[0]
    np.testing.assert_allclose(fit.residuals[0, rows], expected, atol=1e-8)
    assert fit.dof == 30


@given(SEEDS)
def test_resampled_sums_are_those_of_permutations_within_strata(rng):
    strata = Strata(rng.permutation(300), np.array([0, 1, 90, 300]))
    permuter = StratifiedPermuter(strata, 5, 1, rng)
    values, fixed, levels = (
        rng.normal(size=300),
        rng.normal(size=(3, 300)),
        rng.integers(4, size=300),
    )
    products, by_level = (
        permuter.sum_products(values, fixed),
        permuter.sum_by_level(values, levels, 4),
    )
    stratum = strata.edges.searchsorted(np.arange(300), side="right")
    for resample in range(6):
        permutation = permuter.get_permutation(resample)
        assert sorted(permutation) == list(range(300))
        assert (permutation == np.arange(300)).all() == (resample == 0)
        np.testing.assert_array_equal(stratum[permutation], stratum)
        np.testing.assert_allclose(products[resample], fixed @ values[permutation])
        np.testing.assert_allclose(by_level[resample], np.bincount(levels, values[permutation]))


def compute_divergence(strata, condition, target, source, original):
    """Of the source's shares in each row of the table, from those that shuffles give."""
    mean = Counter()
    for members in strata:
        for i, j in itertools.product(members, members):
            if source[j] >= 0:
                mean[condition[i], original[i], source[j]] += 1 / len(members)
    seen = Counter(cell for cell in zip(condition, target, source) if cell[2] >= 0)

    def get_share(table, cell):
        return table[cell] / sum(n for other, n in table.items() if other[:2] == cell[:2])

    return sum(
        n * math.log(get_share(seen, cell) / get_share(mean, cell)) for cell, n in seen.items()
    )


def resample_table(rng, condition, target, source, edges, n_resamples):
    """Return the log-likelihood of the data and of each resample, and the permuter."""
    permuter = StratifiedPermuter(Strata(np.arange(len(target)), edges), n_resamples, 1, rng)
    test = TableTest((condition, 2), (target, 3), permuter)
    return test._resample(source[None].astype(np.int32), 3, permuter)[:, 0], permuter


def draw_columns(rng, edges):
    n = edges[-1]
    condition, target = np.arange(n) // edges[2], rng.integers(3, size=n)
    return condition, target, np.where(rng.random(n) < 0.5, target, rng.integers(-1, 3, size=n))


@given(SEEDS)
def test_each_resample_has_the_divergence_of_its_permutation(rng):
    edges = np.array([0, 7, 30, 31, 60])
    condition, target, source = draw_columns(rng, edges)
    actual, permuter = resample_table(rng, condition, target, source, edges, 2)
    for resample, divergence in enumerate(actual):
        permuted = np.empty_like(target)
        permuted[permuter.order] = target[permuter.order][permuter.get_permutation(resample)]
        strata = np.split(np.arange(60), edges[1:-1])
        expected = compute_divergence(strata, condition, permuted, source, target)
        assert divergence == pytest.approx(expected)


@pytest.mark.parametrize("n", [2**15 - 1, 2**15 + 50, 2**16 + 50])
def test_one_cell_may_hold_nearly_every_observation(rng, n):
    rare = (np.arange(n) < 20).astype(np.int8)
    actual, _ = resample_table(rng, 0 * rare, rare, rare, np.array([0, n]), 3)
    assert actual[0] == pytest.approx(-sum(k * math.log(k / n) for k in (20, n - 20)))


def test_resamples_from_blocks_are_like_whole_permutations(rng):
    edges = np.array([0, 30, 100, 140, 200])
    condition, target, source = draw_columns(rng, edges)
    strata, expected = np.split(np.arange(200), edges[1:-1]), []
    for _ in range(150):
        permuted = np.concatenate([rng.permutation(target[members]) for members in strata])
        expected.append(compute_divergence(strata, condition, permuted, source, target))
    actual = resample_table(rng, condition, target, source, edges, 2000)[0][1:]
    assert actual.mean() == pytest.approx(np.mean(expected), rel=0.15)
    assert actual.std() == pytest.approx(np.std(expected), rel=0.25)
