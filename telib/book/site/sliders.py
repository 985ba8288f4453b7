"""Export the views stored by `explore.show_with_sliders` for book/_static/explore.js."""

import json
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from ..explore import MIME_TYPE
from ..utilities.stored_outputs import Cell, get_figure_metadata


def read_interactive_figures(cells: list[Cell]) -> dict[str, Any]:
    return {
        get_figure_metadata(cell)["name"]: json.loads(output["data"][MIME_TYPE])
        for cell in cells
        for output in cell.get("outputs", [])
        if MIME_TYPE in output.get("data", {})
    }


def add_scripts(app: Sphinx, page_name: str, cells: list[Cell]) -> None:
    figures = read_interactive_figures(cells)
    if not figures:
        return
    # Write a script, because a page opened from a file: URL cannot fetch a JSON file.
    data_path = Path(app.outdir, "_static", f"{Path(page_name).name}-figures.js")
    data_path.write_text(f"const FIGURES = {json.dumps(figures, separators=(',', ':'))};")
    shutil.copy(str(files("plotly") / "package_data" / "plotly.min.js"), data_path.parent)
    for script in "plotly.min.js", data_path.name, "explore.js":
        app.add_js_file(script, loading_method="defer")
    app.add_css_file("explore.css")
