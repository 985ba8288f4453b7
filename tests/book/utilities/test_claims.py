import numpy as np
import pytest
from scipy import stats

from telib.book.utilities import claims, text
from telib.book.utilities.claims import ClaimEvaluator, check_above, check_below, check_within
from telib.book.utilities.estimates import Estimate, estimate_mean

NOISE = np.array([[-0.1], [0.0], [0.1], [0.05], [-0.05]])


@pytest.fixture
def displayed_outputs(monkeypatch):
    outputs = []
    monkeypatch.setattr(text, "display", lambda data, raw: outputs.append(data))
    return outputs


def test_mean_interval_matches_scipy_t_interval(rng):
    runs = rng.normal(size=8)
    expected = stats.ttest_1samp(runs, 0).confidence_interval()
    assert estimate_mean(runs)[1:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("means", "expected_verdict"),
    [
        ([1, 2], "reproduced"),
        ([1, -1], "partly reproduced"),
        ([-1, -2], "not reproduced"),
        ([1, 0], "inconclusive"),
        ([-1, 0], "inconclusive"),
        ([1, np.nan], "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_verdict_follows_from_point_outcomes(means, expected_verdict):
    assert (
        ClaimEvaluator(is_full_size=True, paper=1).compute_verdict(
            [check_above("x", NOISE + means)]
        )
        == expected_verdict
    )


def test_equivalence_requires_interval_within_margin():
    verdicts = [
        ClaimEvaluator(is_full_size=True, paper=1).compute_verdict(
            [check_within("x", NOISE, margin)]
        )
        for margin in (0.5, 0.01)
    ]
    assert verdicts == ["reproduced", "inconclusive"]


def test_bonferroni_correction_applies_only_to_failures():
    marginally_significant = NOISE + np.full(20, 0.11)
    assert check_above("x", marginally_significant).n_met == 20
    assert check_below("x", marginally_significant, 0).n_failed == 0


def test_failure_is_inconclusive_for_single_run_or_reduced_size():
    assert (
        ClaimEvaluator(is_full_size=True, paper=1).compute_verdict([check_above("x", [-5.0])])
        == "inconclusive"
    )
    assert (
        ClaimEvaluator(is_full_size=False, paper=1).compute_verdict([check_above("x", NOISE - 5)])
        == "inconclusive"
    )


@pytest.mark.parametrize(
    ("other_mean", "expected_verdict"),
    [(1, "partly reproduced"), (0, "inconclusive"), (-1, "not reproduced")],
)
def test_not_reproduced_requires_failure_under_every_reading(
    displayed_outputs, other_mean, expected_verdict
):
    readings = {"other": lambda: [check_above("x", NOISE + other_mean)]}
    ClaimEvaluator(is_full_size=True, paper=1).evaluate_claim(
        "key", "A claim.", "Fig. 1", check_above("x", NOISE - 1), readings=readings
    )
    assert displayed_outputs[0][claims.MIME_TYPE]["verdict"] == expected_verdict


def test_table_escapes_html_and_math_delimiters(displayed_outputs):
    text.display_table(["<b>x</b>"], [["$a$ *b*"]])
    assert "<b>" not in displayed_outputs[0]["text/html"]
    assert "$a$" not in displayed_outputs[0]["text/html"]
    assert displayed_outputs[0]["text/plain"] == "<b>x</b>\n$a$ *b*"


def test_result_reports_corrected_interval_if_it_determines_outcome():
    """At L = 25 the uncorrected interval violates the bound, and the corrected one does not."""
    runs = NOISE + np.array([1, -0.11, 1, 1])
    assert estimate_mean(runs).high[1] < 0
    check = check_above("x", runs, 0, ("L", [10, 25, 50, 100]))
    corrected_interval = stats.ttest_1samp(runs[:, 1], 0).confidence_interval(1 - 0.05 / 4)
    assert check.result.startswith("Met at 3, undecided at 1 of the 4 points.")
    assert "L = 25" in check.result
    low, high = map(text.format_number, corrected_interval)
    assert f"4 points: {low} to {high})" in check.result


def test_result_reports_failed_point_before_undecided_point():
    check = check_above("x", NOISE * [1, 100] + [-1, -2], 0, ("T", [2, 3]))
    assert "The worst failure is T = 2" in check.result


def test_interval_endpoint_is_not_rounded_to_bound():
    assert "0.1001 to" in check_above("x", Estimate(0.2, 0.1001, 0.3), 0.1).result


def test_record_stores_role_and_all_readings(displayed_outputs):
    readings = {"other": lambda: [check_above("x", NOISE - 1)]}
    evaluator = ClaimEvaluator(is_full_size=True, paper=1)
    evaluator.evaluate_claim(
        "k", "A claim.", "Fig. 1", check_above("x", NOISE + 1), readings=readings, role="central"
    )
    record = displayed_outputs[0][claims.MIME_TYPE]
    assert (record["version"], record["verdict"], record["role"]) == (2, "reproduced", "central")
    assert record["readings"] == {"our reading": "reproduced", "other": "not reproduced"}
    summary, criterion, *_ = displayed_outputs[0]["text/plain"].split("\n")
    assert summary == "reproduced A claim. (Paper 1, Fig. 1; depends on the reading)"
    assert criterion == "We require that x is above 0."
