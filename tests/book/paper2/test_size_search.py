import numpy as np
import pytest
import reference_implementations
from scipy import stats

import telib
from telib.book.paper2.experiments import Experiment
from telib.book.paper2.size_search import SizeSearch
from telib.book.utilities.runs import Runs

ARMA = Experiment("arma", 0.5)


@pytest.mark.parametrize("method", ["linear", "higher"])
@pytest.mark.parametrize("n_surrogates", [10, 2000, 2001])
def test_threshold_equals_numpy_percentile_of_the_null_distribution(rng, method, n_surrogates):
    pair = ARMA.simulate_symbols(300, rng)
    options = {"lag": 15, "target_lag": 15, "null": "shuffle", "n_surrogates": n_surrogates}
    result = telib.surrogate_test(*pair, **options, rng=1)
    search = SizeSearch(Runs(1, 0), n_surrogates, percentile=method)
    expected = np.percentile(result.null_distribution, 99.95, method=method)
    assert result.n_observations == 300
    assert search.compute_threshold(pair, 2, np.random.default_rng(1)) == pytest.approx(expected)


@pytest.mark.parametrize("target_lag", [1, 15])
@pytest.mark.parametrize("order", [2, 3])
def test_noise_segments_give_the_null_distribution_of_shuffled_values(rng, order, target_lag):
    x, y = telib.models.coupled_logistic(60, coupling=0.3, rng=rng)

    def compute_symbols(values):
        return telib.ordinal_patterns(values, order=order)[order - 1 :].astype(int)

    target = compute_symbols(y)

    def compute_shuffled_te():
        source = compute_symbols(rng.permutation(x))
        return reference_implementations.compute_information(
            list(zip(target[15:], source, target[15 - target_lag :]))
        )

    search = SizeSearch(Runs(1, 0), shuffled="values", target_lag=target_lag)
    actual = search.sample_null((compute_symbols(x), target), order, 2000, rng)
    expected = [compute_shuffled_te() for _ in range(1500)]
    assert stats.ks_2samp(actual.round(9), np.round(expected, 9)).pvalue > 0.001


@pytest.mark.parametrize("model", ["arma", "logistic"])
def test_adjacent_noise_segments_give_nearly_uncorrelated_surrogates(rng, model):
    pair = Experiment(model, 0.3).simulate_symbols(100, rng)
    null_te = SizeSearch(Runs(1, 0), shuffled="values").sample_null(pair, 2, 20_000, rng)
    assert abs(np.corrcoef(null_te[1:], null_te[:-1])[0, 1]) < 0.1


def test_is_separated_with_early_exit_matches_the_exhaustive_comparison():
    search = SizeSearch(Runs(10, 0), n_surrogates=200)
    outcomes = set()
    for seed in range(40):
        data_rng, shuffle_rng = np.random.default_rng(seed).spawn(2)
        pairs = [ARMA.simulate_symbols(120, data_rng) for _ in range(10)]
        max_threshold = max(search.compute_threshold(pair, 2, shuffle_rng) for pair in pairs)
        expected = min(map(search.compute_te, pairs)) > max_threshold + 1e-12
        assert search.is_separated(ARMA, 120, np.random.default_rng(seed)) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}


@pytest.mark.parametrize("method", ["linear", "higher"])
@pytest.mark.parametrize("n_above", [0, 1, 2, 3])
@pytest.mark.parametrize("step", [1, -1], ids=["descending", "ascending"])
def test_is_significant_does_not_depend_on_surrogate_order(rng, method, n_above, step):
    pair = ARMA.simulate_symbols(300, rng)
    te = SizeSearch(Runs(1, 0)).compute_te(pair)
    null_te = te * np.r_[np.full(n_above, 1.1), np.linspace(0.9, 0, 2000 - n_above)]
    null_iterator = iter(null_te[::step])

    class StubSearch(SizeSearch):
        def sample_null(self, pair, order, n_surrogates, rng):
            return np.fromiter(null_iterator, float, n_surrogates)

    expected = te > np.percentile(null_te, 99.95, method=method)
    assert StubSearch(Runs(1, 0), percentile=method).is_significant(pair, 2, rng) == expected


def test_all_batches_appends_distinct_batches_to_the_first():
    search = SizeSearch(Runs(5, 0), n_surrogates=50, n_repeats=4)
    first_batch = search.find_log_sizes([ARMA])
    batches = search.find_log_sizes([ARMA], all_batches=True).reshape(search.n_batches, 4)
    assert batches[0].tolist() == first_batch.ravel().tolist()
    assert len(np.unique(batches, axis=0)) == search.n_batches
