"""Re-execute the named notebooks, or all of them, and store their outputs.

Each notebook is replaced atomically, and only if all its cells succeed.
"""

import sys
import time
from pathlib import Path

import nbformat
import papermill

from telib.book.utilities.stored_outputs import SUMMARY_PAGES

BOOK_DIRECTORY = Path(__file__).parents[1] / "book"


def execute_in_place(path: Path) -> None:
    # Coalesce stream outputs, because their chunk boundaries depend on timing.
    notebook = papermill.execute_notebook(
        path, None, cwd=path.parent, progress_bar=sys.stderr.isatty(), coalesce_streams=True
    )
    # Remove timestamps, paths and versions, which would cause a diff on every run.
    notebook.metadata.pop("papermill")
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for key in "papermill", "execution":
            cell.metadata.pop(key, None)
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        nbformat.write(notebook, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


if __name__ == "__main__":
    paths = [Path(name).resolve() for name in sys.argv[1:]] or sorted(
        BOOK_DIRECTORY.glob("*.ipynb")
    )
    for path in sorted(paths, key=lambda path: path.stem in SUMMARY_PAGES):
        start_time = time.perf_counter()
        execute_in_place(path)
        print(f"{path.name}: {time.perf_counter() - start_time:.0f} s", flush=True)
