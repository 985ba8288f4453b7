import numpy as np
import pytest

from telib.book.studies.curve_shapes import compute_jackknife_values, measure_peak, measure_rise

NONUNIFORM_GRID = np.r_[np.linspace(-5, 0.9, 300), np.linspace(1, 7, 2000)]


def test_measure_peak_recovers_a_gaussian_on_a_nonuniform_grid():
    position, height, width = measure_peak(
        NONUNIFORM_GRID, 3 * np.exp(-((NONUNIFORM_GRID - 1) ** 2) / 2)
    )
    assert position == pytest.approx(1, abs=0.01)
    assert height == pytest.approx(3, rel=0.05)
    assert width == pytest.approx(2 * np.sqrt(2 * np.log(2)), rel=0.05)


def test_measure_peak_returns_nan_for_a_zero_curve():
    assert np.isnan(measure_peak(NONUNIFORM_GRID, np.zeros_like(NONUNIFORM_GRID))).all()


def test_measure_rise_recovers_logistic_midpoint_and_width():
    position, width = measure_rise(NONUNIFORM_GRID, 5 / (1 + np.exp(-4 * (NONUNIFORM_GRID - 2))))
    assert (position, width) == pytest.approx((2, np.log(3) / 2), abs=0.001)


def test_jackknife_values_of_a_linear_statistic_equal_the_per_run_values(rng):
    runs = rng.normal(size=(6, 4))
    assert compute_jackknife_values(np.cumsum, runs) == pytest.approx(runs.cumsum(axis=1))
    assert compute_jackknife_values(np.cumsum, runs[:1]) == pytest.approx(runs[:1].cumsum(axis=1))


def test_jackknife_values_are_centred_on_the_statistic_of_the_mean(rng):
    runs = rng.normal(size=(6, 4))
    assert compute_jackknife_values(np.max, runs).mean() == pytest.approx(runs.mean(axis=0).max())
