import numpy as np

from telib.book.paper1.resampling import bootstrap_means, stack_estimates


def divide_first_points(numerator, denominator):
    return numerator[..., 0] / denominator[..., 0]


def test_interval_has_nominal_coverage_with_few_runs(rng):
    estimates = (
        bootstrap_means(divide_first_points, rng.normal(10, 2, (8, 1)), rng.normal(5, 0.5, (16, 1)))
        for _ in range(400)
    )
    _, low, high = stack_estimates(estimates)
    assert 0.92 < np.mean((low < 2) & (high > 2)) < 0.985


def test_curves_with_equal_run_counts_are_resampled_in_pairs(rng):
    runs = rng.uniform(1, 9, (8, 1))
    np.testing.assert_allclose(bootstrap_means(divide_first_points, 3 * runs, runs), 3)


def test_single_run_gives_an_unbounded_interval():
    assert bootstrap_means(divide_first_points, np.ones((1, 1)), np.ones((8, 1))) == (
        1,
        -np.inf,
        np.inf,
    )
