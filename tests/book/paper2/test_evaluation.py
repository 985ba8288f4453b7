import numpy as np
import pytest

from telib.book.paper2.evaluation import (
    ReadingsEvaluator,
    estimate_size_factor,
    find_worst_residual,
)
from telib.book.paper2.size_search import SizeSearch
from telib.book.utilities import text
from telib.book.utilities.claims import MIME_TYPE, check_above
from telib.book.utilities.runs import Runs

NOISE = np.array([-0.1, 0, 0.1])


def test_size_factor_is_equal_for_reciprocal_ratios():
    log_ratios = np.log([2, 0.5]) + NOISE[:, None]
    assert estimate_size_factor(log_ratios).mean == pytest.approx([2, 2])


def test_worst_residual_is_selected_by_the_mean_over_searches():
    x = np.arange(5.0)
    bias = np.array([0, 0, 1, 0, 0])
    zero_mean_noise = np.outer([-3, 3], [0, 1, 0, 0, 0])
    log_sizes = 7 - 2 * x + bias + zero_mean_noise
    assert find_worst_residual(log_sizes, x).mean() == pytest.approx(0.8)


def test_each_reading_is_evaluated_once_and_only_conclusive_differences_are_listed(monkeypatch):
    outputs = []
    evaluated_searches = []
    monkeypatch.setattr(text, "display", lambda data, raw: outputs.append(data))
    search = SizeSearch(Runs(100, 0))
    evaluator = ReadingsEvaluator(search, search.build_other_readings())

    def make_criterion(mean_at_lag_1):
        def check_mean(search):
            evaluated_searches.append(search)
            mean = mean_at_lag_1 if search.target_lag == 1 else 1
            return [check_above("x", NOISE + mean)]

        return check_mean

    evaluator.evaluate_claim("flips", "It flips.", "Fig. 1", make_criterion(-1))
    assert len(evaluated_searches) == len(set(evaluated_searches)) == 4
    evaluator.evaluate_claim("noisy", "It is noisy.", "Fig. 1", make_criterion(0))
    evaluator.evaluate_claim(
        "varies",
        "It varies.",
        "Fig. 1",
        make_criterion(1),
        {"η": lambda _: [check_above("x", NOISE - 1)]},
    )
    evaluator.show_differences()
    assert [output[MIME_TYPE]["verdict"] for output in outputs[:3]] == ["reproduced"] * 3
    table_text = outputs[3]["text/plain"]
    assert "target lag 1: not reproduced" in table_text
    assert "η: not reproduced" in table_text
    assert "noisy" not in table_text
