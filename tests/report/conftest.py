import html
import re

import pandas as pd
import pytest

from telib.report.command import main


@pytest.fixture
def write_csv(tmp_path, monkeypatch):
    """Change to a temporary directory, and return a function that writes columns to my.csv."""
    monkeypatch.chdir(tmp_path)
    return lambda columns: pd.DataFrame(columns).to_csv("my.csv", index=False)


@pytest.fixture
def run_report(write_csv, tmp_path):
    """Return a function that runs the command on columns, and returns the text of the page."""

    def run_report(columns, *options):
        write_csv(columns)
        default_options = (
            [] if {"--source", "--columns"} & set(options) else ["--source=x", "--target=y"]
        )
        assert main(["report", "my.csv", *default_options, *options]) == 0
        body = (tmp_path / "my-report.html").read_text("utf-8").split("<body>")[1]
        return html.unescape(re.sub("<[^>]*>", "", re.sub("</t[dh]>", "|", body)))

    return run_report
