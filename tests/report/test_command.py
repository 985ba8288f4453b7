import base64
import json
import re
import shutil
import subprocess
import sys
import time
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from telib.report import command, page
from telib.report.command import main
from telib.report.settings import Settings

PAIR_ARGUMENTS = ["report", "my.csv", "--source", "x", "--target", "y"]


@pytest.fixture
def existing_files(write_csv, rng):
    x, y = rng.normal(size=(2, 200))
    write_csv({"x": x, "y": y, "flat": np.ones(200)})
    Path("my-report.html").write_text("the old report", "utf-8")


def assert_files_unchanged():
    assert sorted(path.name for path in Path().iterdir()) == ["my-report.html", "my.csv"]
    assert Path("my-report.html").read_text("utf-8") == "the old report"


def test_help_lists_every_setting_without_importing_optional_dependencies():
    script = (
        "import sys; sys.modules['pandas'] = sys.modules['matplotlib'] = None\n"
        "from telib.report.command import main; sys.exit(main())"
    )
    argv = [sys.executable, "-c", script]
    help_process = subprocess.run(
        [*argv, "report", "--help"], capture_output=True, text=True, check=True
    )
    assert all(f"--{setting.name} " in help_process.stdout for setting in fields(Settings))
    report_process = subprocess.run([*argv, *PAIR_ARGUMENTS], capture_output=True, text=True)
    assert (report_process.returncode, report_process.stderr.count("\n")) == (1, 1)
    assert "telib[book]" in report_process.stderr


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--source snow", "snow"),
        ("--target flat", "'flat' must have at least 2 distinct values, not 1"),
        ("--max-lag 0", "--max-lag"),
        ("--max-lag 500", "200"),
        ("--max-lag many", "many"),
        ("--lags 3", "--lags"),
        ("--symboliser dice", "symboliser"),
        ("--symboliser none", "200 distinct labels"),
        ("--columns x,y", "columns"),
        ("-o my.csv", ".html"),
        ("-o nowhere/report.html", "nowhere"),
    ],
)
def test_invalid_input_prints_one_error_line_and_keeps_existing_output(
    existing_files, capsys, options, expected_message
):
    with pytest.raises(SystemExit) as exit_info:
        sys.exit(main([*PAIR_ARGUMENTS, *options.split()]))
    assert exit_info.value.code in (1, 2)
    (line,) = (line for line in capsys.readouterr().err.splitlines() if not line.endswith("..."))
    assert line.startswith("telib: error: ")
    assert expected_message in line
    assert_files_unchanged()


@pytest.mark.parametrize(("error", "status"), [(OSError("disk full"), 1), (KeyboardInterrupt, 130)])
def test_write_failure_keeps_existing_output(existing_files, monkeypatch, error, status):
    def write_partially(path, text, **_):
        path.write_bytes(text[:100].encode())
        raise error

    monkeypatch.setattr(Path, "write_text", write_partially)
    assert main(PAIR_ARGUMENTS) == status
    assert_files_unchanged()


def test_progress_is_printed_only_after_the_delay(existing_files, monkeypatch, capsys):
    def render_slowly(_):
        time.sleep(0.2)
        return ""

    monkeypatch.setattr(command, "PROGRESS_DELAY_SECONDS", 1000)
    main(PAIR_ARGUMENTS)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(command, "PROGRESS_DELAY_SECONDS", 0)
    monkeypatch.setattr(page, "render_page", render_slowly)
    main(PAIR_ARGUMENTS)
    assert "Drawing the page ..." in capsys.readouterr().err


def test_missing_option_accepts_negative_codes(run_report, rng):
    x, y = rng.normal(size=(2, 200))
    x[5], x[50], y[7] = -999, -9999, -999
    page_text = run_report({"x": x, "y": y}, "--missing", "-9999,-999")
    assert "x|198|2|measured values|y|199|1|" in page_text


def test_output_is_deterministic(existing_files):
    assert main(PAIR_ARGUMENTS) == main([*PAIR_ARGUMENTS, "-o", "again.html"]) == 0
    assert Path("again.html").read_bytes() == Path("my-report.html").read_bytes()


def test_json_output_has_both_directions_or_the_network(write_csv, rng):
    x, noise, other = rng.normal(size=(3, 300))
    write_csv({"x": x, "y": noise - np.roll(x, 2), "other": other})
    assert main([*PAIR_ARGUMENTS, "-o", "pair.json"]) == 0
    forward, reverse = json.loads(Path("pair.json").read_bytes())["directions"]
    assert [forward[key] for key in ("source", "target", "best_lag", "sign")] == ["x", "y", 2, -1]
    assert reverse["effective"] < reverse["min_detectable_effect"] < forward["effective"]
    assert main(["report", "my.csv", "--columns", "all", "-o", "network.JSON"]) == 0
    document = json.loads(Path("network.JSON").read_bytes())
    assert document["step"] == {"size": 1, "unit": "step"}
    assert document["network"]["names"] == ["x", "y", "other"]
    strongest = document["network"]["links"][0]
    assert [strongest[key] for key in ("source", "target", "lag")] == ["x", "y", 2]


def test_all_columns_requires_two_testable_series(existing_files, capsys):
    assert main(["report", "my.csv", "--columns", "all", "--given", "x"]) == 1
    assert "at least 2 testable series, not ['y']; column 'flat'" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_right_to_left_names_keep_their_order_in_the_browser(run_report, rng):
    source, target = "גשם", "تدفق"
    x, noise = rng.normal(size=(2, 300))
    run_report({source: x, target: np.roll(x, 1) + noise}, "--source", "1", "--target", "2")
    markup = Path("my-report.html").read_text("utf-8")
    svg = base64.b64decode(re.findall('base64,([^"]*)', markup)[0]).decode()
    script = """(element, words) => words.map(word => {
        const range = new Range(), index = element.textContent.indexOf(word);
        range.setStart(element.firstChild, index);
        range.setEnd(element.firstChild, index + 1);
        return range.getBoundingClientRect().x;
    })"""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser_page = browser.new_page(offline=True)
        for content, selector, words in (
            (svg, "text:has-text('→')", [source, "→", target]),
            (markup, ".finding strong", [source, target, "1"]),
        ):
            browser_page.set_content(content)
            positions = browser_page.locator(selector).first.evaluate(script, words)
            assert positions[0] < positions[1] < positions[2]


@pytest.mark.parametrize(
    ("source", "target"), [("0.50", "007"), ("<b>cost $ *x*", r"$\frac{$"), ("降水量", "Temp, °C")]
)
def test_column_names_are_escaped(run_report, rng, source, target):
    x, noise, other = rng.normal(size=(3, 300))
    columns = {"other": other, source: x, target: np.roll(x, 1) + noise}
    for options in (
        ["--source", source, "--target", target],
        ["--columns", f'other,"{source}","{target}"'],
    ):
        assert f"{source} predicts {target}, 1 step ahead" in run_report(columns, *options)
        markup = Path("my-report.html").read_text("utf-8")
        assert "<b>" not in markup
        svg = base64.b64decode(re.findall('base64,([^"]*)', markup)[-1])
        assert {source, target} <= set(ElementTree.fromstring(svg).itertext())


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("options", [["--source=1", "--target=2"], ["--columns", "1,2,3"]])
def test_page_renders_offline_in_a_mobile_viewport(run_report, rng, options):
    x, noise, other = rng.normal(size=(3, 300))
    long_name = "discharge_at_the_upper_gauge_in_cubic_metres_per_second"
    run_report({f"{long_name}_a": x, f"{long_name}_b": np.roll(x, 1) + noise, "c": other}, *options)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        browser_page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        requests = []
        browser_page.on("request", lambda request: requests.append(request.url))
        page_url = Path("my-report.html").resolve().as_uri()
        browser_page.goto(page_url)
        assert [url for url in requests if not url.startswith("data:")] == [page_url]
        assert browser_page.locator("a, script, pre, code").count() == 0
        assert browser_page.evaluate("document.documentElement.scrollWidth") == 360
        scales = browser_page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")
        has_legend = f"S1:\N{NO-BREAK SPACE}{long_name}_a" in browser_page.inner_text("body")
        assert has_legend == ("--columns" in options)
        assert len(scales) == browser_page.locator("figcaption").count() == 2
        assert min(scales) > 0.8


def test_a_decimal_comma_code_drops_no_zeros(tmp_path, rng):
    values = rng.integers(-20, 20, size=(200, 2)) / 2
    values[:30], values[50:55, 0] = 0, -999
    lines = (f"{x:.1f};{y:.1f}".replace(".", ",") for x, y in rng.permutation(values))
    path, output = tmp_path / "comma.csv", tmp_path / "page.html"
    path.write_text("\n".join(["x;y", *lines]))
    arguments = ["report", str(path), "--source", "x", "--target", "y", "-o", str(output)]
    assert main([*arguments, "--decimal", ",", "--missing", "-999,0"]) == 0
    assert "<td>195</td><td>5</td>" in output.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "--missing -999"),
        (["--missing", "-999", "--max-lag", "0"], "--max-lag must be"),
        (["--missing", "-999", "--max-lag", "500"], "--max-lag must be less"),
    ],
)
def test_errors_name_the_flags(tmp_path, rng, capsys, options, expected):
    values = rng.normal(size=(200, 2))
    values[::20, 0] = -999
    np.savetxt(path := tmp_path / "my.csv", values, "%g", ",", header="x,y", comments="")
    assert main(["report", str(path), "--source", "x", "--target", "y", *options]) == 1
    assert expected in capsys.readouterr().err
