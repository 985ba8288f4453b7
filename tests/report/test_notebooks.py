"""The notebooks your_data and planning, and the pilot simulator."""

import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import papermill
import pytest

from telib import scan_lags
from telib.book.planning import build_pilot_simulator
from telib.report.settings import Settings

BOOK_DIRECTORY = Path(__file__).parents[2] / "book"


def execute_notebook(name, **parameters):
    path = BOOK_DIRECTORY / f"{name}.ipynb"
    notebook = papermill.execute_notebook(path, None, parameters, cwd=".", progress_bar=False)
    return [output.data for cell in notebook.cells for output in cell.get("outputs", [])]


def read_defaults(name):
    parameters = papermill.inspect_notebook(str(BOOK_DIRECTORY / f"{name}.ipynb"))
    return {key: eval(parameter["default"]) for key, parameter in parameters.items()}


def test_notebook_defaults_match_command_defaults():
    notebook_defaults = read_defaults("your_data") | {"source": "", "target": ""}
    for setting in fields(Settings):
        assert notebook_defaults[setting.name] == (setting.default if setting.default != () else "")
    for name in "max_lag", "n_bins":
        assert read_defaults("planning")[name] == notebook_defaults[name]


@pytest.mark.parametrize("selection", [{"source": "<b>$x", "target": "007"}, {"columns": "1,2"}])
def test_notebook_text_matches_command_output(run_report, rng, selection):
    x, noise = rng.normal(size=(2, 400))
    options = [part for name, value in selection.items() for part in (f"--{name}", value)]
    page_text = run_report({"<b>$x": x, "007": np.roll(x, 3) + noise}, *options, "--n-bins", "3")
    outputs = execute_notebook("your_data", path="my.csv", n_bins=3, **selection)
    assert "<b>$x predicts 007, 3 steps ahead" in outputs[0]["text/plain"]
    assert sum("image/png" in data for data in outputs) == 2
    for data in (data for data in outputs if "text/html" in data):
        assert "<b>" not in data["text/html"]
        assert all(
            line.replace(" | ", "|") in page_text for line in data["text/plain"].splitlines()
        )


@pytest.mark.parametrize("max_lag", [5, 40])
def test_planning_recommends_a_length_for_a_strong_coupling(write_csv, max_lag):
    advice = execute_notebook("planning", coupling=1, max_lag=max_lag, delay=5, n_runs=20)[0][
        "text/plain"
    ]
    assert re.search(r"Plan for \d+ steps", advice)


def test_planning_reports_when_no_length_reaches_the_power(write_csv, rng):
    write_csv(dict(zip("xy", rng.normal(size=(2, 120)))))
    outputs = execute_notebook(
        "planning", pilot="my.csv", source="x", target="y", coupling=0.02, n_runs=20
    )
    assert outputs[0]["text/plain"].startswith("No length up to 720 steps")


def test_min_length_spans_the_longest_gap_of_the_pilot(write_csv, rng):
    x, y = rng.normal(size=(2, 500))
    x[100:400] = np.nan
    write_csv({"x": x, "y": y})
    assert build_pilot_simulator("my.csv", ["x", "y"], 0.5, 3, (40, 10**5))[1] == (340, 5000)


def test_simulated_study_keeps_gaps_and_has_only_the_injected_coupling(write_csv, rng):
    x, noise = rng.normal(size=(2, 500))
    y = np.where(np.arange(500) % 5, np.roll(x, 1) + noise, np.nan)
    write_csv({"x": x, "y": y})
    simulate, _ = build_pilot_simulator("my.csv", ["x", "y"], 0.5, 3, (40, 10**5))
    x, y = (typed.values for typed in simulate(5000, rng))
    assert (len(y), np.isnan(y).mean()) == pytest.approx((5000, 0.2), abs=0.01)
    injected, original = (np.nanmean(np.roll(x, lag) * y) / np.nanstd(y) for lag in (3, 1))
    assert (injected, original) == pytest.approx((0.5 / np.hypot(1, 0.5), 0), abs=0.07)


@pytest.mark.parametrize(("n_bins", "source_type"), [(None, "categorical"), (3, "continuous")])
def test_simulated_study_keeps_the_names_and_types_of_the_pilot(
    write_csv, rng, n_bins, source_type
):
    # Any 100 steps of y have too few distinct values to be inferred as continuous.
    y = np.zeros(1000)
    y[::25] = rng.exponential(size=40)
    write_csv({"x": rng.integers(3, size=1000), "y": y})
    simulate, _ = build_pilot_simulator("my.csv", ["x", "y"], 0, 3, (40, 10**5), n_bins=n_bins)
    result = scan_lags(*simulate(100, rng), [3], n_bins=n_bins, rng=rng)
    assert result.variable_types == {"x": source_type, "y": "continuous"}
