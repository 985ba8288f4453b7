import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import telib
from telib.book.synthetic_scenarios import simulate_response

LAGS = range(1, 6)


@pytest.fixture
def data(rng):
    """A chain a → b → c with a quadratic first link, a link a → 7, and an independent series."""
    a = rng.normal(size=1000)
    b = simulate_response(a**2, rng, lag=2, weight=0.6, memory=0.4)
    c = simulate_response(b, rng, lag=1, weight=0.5, memory=0.4)
    d = simulate_response(a, rng, lag=4, weight=0.5, memory=0.4)
    return pd.DataFrame({"a": a, "b": b, "c": c, 7: d, "e": rng.normal(size=1000)})


def test_only_direct_links_are_detected(data):
    result = telib.network(data, LAGS, alpha=0.01, rng=0)
    assert {link[:3] for link in result.links} == {("a", "b", 2), ("b", "c", 1), ("a", 7, 4)}
    assert "a → 7 at lag 4" in repr(result)
    frame = result.to_frame()
    assert (len(frame), frame["link"].sum()) == (20, 3)
    np.testing.assert_allclose(frame["qvalue"], stats.false_discovery_control(frame["pvalue"]))


def test_each_link_matches_scan_lags_given_the_other_series(data):
    for link in telib.network(data, LAGS, rng=0).links:
        other_series = [data[name] for name in data if name not in link[:2]]
        pair_result = telib.scan_lags(
            data[link.source], data[link.target], LAGS, given=other_series, rng=0
        )
        assert link.effective == pytest.approx(pair_result.effective, rel=0.1)
        assert link.test.accounted_for == pair_result.accounted_for


def test_result_does_not_depend_on_the_executor(data):
    columns = {name: data[name].to_numpy() for name in "abc"}
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process_result = telib.network(columns, LAGS, rng=0, executor=pool)
    pd.testing.assert_frame_equal(
        process_result.to_frame(), telib.network(columns, LAGS, rng=0).to_frame()
    )


def test_invalid_data_raises_a_specific_error(data):
    with pytest.raises(TypeError, match=r"2-D array or a mapping.*shape \(1000,\)"):
        telib.network(data["a"].to_numpy(), LAGS)
    for invalid_data in data[["a"]], data[["a", "b", "a"]]:
        with pytest.raises(ValueError, match="2 to 200 series with unique names"):
            telib.network(invalid_data, LAGS)
    with pytest.raises(ValueError, match="a and b must have the same length"):
        telib.network({"a": np.zeros(50), "b": np.zeros(60)}, LAGS)


def test_same_step_pair_is_listed_once(rng):
    a, b, c = rng.normal(size=(3, 500))
    result = telib.network({"b": a + b, "c": c, "a": a}, LAGS, rng=0)
    assert (result.links, result.same_step_pairs, result.ambiguous_pairs) == ([], [("b", "a")], [])
    assert repr(result).endswith("same step, with no direction:\n  b — a")
    rows = result.to_frame().query("same_step")
    assert set(zip(rows["source"], rows["target"])) == {("a", "b"), ("b", "a")}


def test_symmetric_two_way_link_is_listed_as_ambiguous(rng):
    states = rng.integers(0, 2, (2000, 2))
    for t in range(2, len(states)):
        states[t] = np.where(rng.random(2) < 0.5, states[t - 2, ::-1], states[t])
    result = telib.network({"x": states[:, 0], "y": states[:, 1]}, LAGS, rng=0)
    assert result.ambiguous_pairs == [("x", "y")]
    assert "ambiguous direction:\n  x — y" in repr(result)
    assert result.to_frame()["ambiguous"].all()


def test_frame_and_dict_have_the_interval_and_the_sign(rng):
    x, noise = rng.normal(size=(2, 500))
    result = telib.network({np.int64(1): x, ("y", 2): noise - np.roll(x, 2)}, LAGS, rng=0)
    (link,) = result.links
    (row,) = result.to_frame().query("link").itertuples()
    assert (row.interval_low, row.interval_high, row.sign) == (*link.test.interval, -1)
    exported = result.to_dict()
    assert json.loads(json.dumps(exported, allow_nan=False)) == exported
    assert exported["names"] == [1, ["y", 2]]
    assert [(row["lag"], row["sign"]) for row in exported["links"]] == [(2, -1)]
    assert len(exported["pairs"]) == 2


@pytest.mark.parametrize(("lag", "term"), [(None, "z up to lag 105"), (3, "z at lag 3")])
def test_given_series_is_conditioned_on_and_not_tested(rng, lag, term):
    z, x, y = rng.normal(size=(3, 1000))
    data = {"x": x + np.roll(z, 1), "y": y + np.roll(z, 3)}
    assert [link[:3] for link in telib.network(data, LAGS, rng=0).links] == [("x", "y", 2)]
    z = pd.Series(z, name="z")
    result = telib.network(data, LAGS, given=[(z, lag) if lag else z], rng=0)
    assert (result.names, result.links) == (["x", "y"], [])
    assert all(term in pair.test.accounted_for for pair in result.pairs)


COLLINEAR_COLUMNS = {
    "unit": (lambda x, z: (x, 1.8 * x + 32), "'x'"),
    "rounded unit": (lambda x, z: (x.round(1), (1.8 * x.round(1) + 32).round(1)), "'x'"),
    "gaps": (lambda x, z: (np.where(z > 1, np.nan, x), np.where(z < -1, np.nan, x)), "'x'"),
    "sum": (lambda x, z: (x, x + z), "('x', 'z'|'z', 'x')"),
    "heavy tails": (lambda x, z: (np.exp(2 * x), np.exp(2 * x) + z), "('x', 'z'|'z', 'x')"),
    "binary": (lambda x, z: (x > 0, x <= 0), "'x'"),
    "labels": (lambda x, z: (np.digitize(x, [-1, 0]), np.digitize(x, [-1, 0]).astype(str)), "'x'"),
}


@pytest.mark.parametrize(("build", "names"), COLLINEAR_COLUMNS.values(), ids=COLLINEAR_COLUMNS)
def test_collinear_columns_are_named(rng, build, names):
    x, z, y = rng.normal(size=(3, 1000))
    x, copy = build(x, z)
    with pytest.raises(ValueError, match=f"series 'copy' is collinear with {names}, so"):
        telib.network({"x": x, "z": z, "y": y, "copy": copy}, LAGS)


def test_column_that_is_also_given_is_named(data):
    with pytest.raises(ValueError, match="series 'b' is collinear with 'b'"):
        telib.network(data, LAGS, given=[data["b"]])


def test_average_reference_is_collinear(rng):
    channels = rng.normal(size=(2000, 64))
    with pytest.raises(ValueError, match="series '63' is collinear"):
        telib.network(channels - channels.mean(axis=1, keepdims=True), LAGS)


def test_shared_trend_and_constant_columns_are_not_collinear(rng):
    x, noise = rng.normal(size=(2, 1000))
    trend, constant = np.linspace(0, 1000, 1000), np.ones(1000)
    data = {"x": trend + x, "y": trend + np.roll(x, 2) + noise, "a": constant, "b": constant}
    assert telib.network(data, LAGS, rng=0).links[0][:3] == ("x", "y", 2)


def test_column_without_a_complete_window_is_named(data):
    message = "series 'flow' has no complete window: all 1,000 values are missing"
    data["flow"] = np.nan
    with pytest.raises(ValueError, match=message):
        telib.network(data, LAGS)
    with pytest.raises(ValueError, match=message):
        telib.scan_lags(data["a"], data["flow"], LAGS)
    data["flow"] = data["e"][::2] ** 2
    with pytest.raises(ValueError, match="no complete window in 'flow'"):
        telib.network(data, LAGS)


def test_duplicate_is_named_among_more_series_than_samples(rng):
    values = rng.normal(size=(50, 60))
    values[:, 59] = values[:, 3]
    with pytest.raises(ValueError, match="series '59' is collinear with '3', so"):
        telib.network(values, [1])
