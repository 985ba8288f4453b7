"""Render a report as JSON, for other programs."""

import json
from dataclasses import asdict

from .. import __version__
from .._core.serialization import convert_to_json_value
from .sections import Report


def render_json(report: Report) -> str:
    study = report.study
    document = {
        "telib_version": __version__,
        "file": report.file_name,
        "settings": asdict(study.settings),
        "step": asdict(study.recording.step),
        "skipped_lines": [asdict(lines) for lines in study.recording.skipped],
        "excluded_columns": study.excluded,
        "findings": report.analysis.findings,
        **report.analysis.results,
    }
    return json.dumps(convert_to_json_value(document), indent=2, ensure_ascii=False) + "\n"
