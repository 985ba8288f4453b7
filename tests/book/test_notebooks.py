"""The stored notebooks, and the commands that run them."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat
import papermill
import pytest
from distributed import LocalCluster
from papermill.exceptions import PapermillExecutionError

from telib.book.utilities.claims import MIME_TYPE

BOOK_DIRECTORY = Path(__file__).parents[2] / "book"
parametrize_notebooks = pytest.mark.parametrize(
    "path", sorted(BOOK_DIRECTORY.glob("*.ipynb")), ids=lambda p: p.stem
)
SMALL_LATTICE = {"n_samples": 200, "n_runs": 2, "sizes": "[6, 8]", "size": 8}


def get_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def get_outputs(notebook, mime_type="text/plain"):
    outputs = (output for cell in get_code_cells(notebook) for output in cell.outputs)
    return [output.data[mime_type] for output in outputs if mime_type in output.get("data", {})]


@pytest.fixture
def execute_notebook(tmp_path):
    def execute_by_name(name, **parameters):
        path = BOOK_DIRECTORY / f"{name}.ipynb"
        return papermill.execute_notebook(path, None, parameters, cwd=tmp_path, progress_bar=False)

    return execute_by_name


@parametrize_notebooks
def test_stored_notebook_was_executed_in_order_without_errors(path):
    cells = get_code_cells(nbformat.read(path, 4))
    tags = Counter(tag for cell in cells for tag in cell.metadata.get("tags", []))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert (tags["parameters"], tags["injected-parameters"]) == (1, 0)
    assert not any("nbval" in tag for tag in tags)
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        assert str(BOOK_DIRECTORY.parent) not in str(output)


@parametrize_notebooks
def test_every_parameter_is_validated_and_used(path):
    parameters_cell, validation_cell, *other_cells = get_code_cells(nbformat.read(path, 4))
    assert "parameters" in parameters_cell.metadata.tags
    _, _, after_check = re.split(
        r"(?s)(check_parameters\(.*?\)(?=\n[^ )]|$))", validation_cell.source
    )
    remaining_source = after_check + "\n".join(cell.source for cell in other_cells)
    for name in papermill.inspect_notebook(str(path)):
        assert re.search(rf"\b{name}\b", remaining_source), name


def test_nbval_detects_changed_figure_data(tmp_path):
    notebook = nbformat.read(BOOK_DIRECTORY / "primer.ipynb", 4)
    cells = get_code_cells(notebook)
    changed_index = next(
        index for index, cell in enumerate(cells) if "estimates = runs(" in cell.source
    )
    cells[changed_index].source += " * 1.001"
    assert "image/png" in cells[changed_index + 1].outputs[0].data
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rf"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"FAILED changed.ipynb::Cell (\d+)", result.stdout) == [
        str(changed_index + 1)
    ]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("ising", {"n_sample": 5000}, "unknown parameter n_sample"),
        ("amended_ising", {"n_samples": "many"}, "n_samples"),
        ("erc_difference", {"start": "sideways"}, "start"),
        ("random_transition", {"lengths": "[1000, -1]"}, "lengths"),
        ("sample_size", {"medium": 1.5}, "medium"),
        ("your_data", {"source": "snow"}, "no column 'snow': the file has 'date', 'rain', 'flow'"),
    ],
)
def test_invalid_parameter_raises_early_and_is_named(execute_notebook, name, parameters, message):
    with pytest.raises(PapermillExecutionError) as exception_info:
        execute_notebook(name, **parameters)
    assert message in exception_info.value.evalue
    assert exception_info.value.exec_count <= 4


def test_dask_cluster_outputs_equal_local_outputs(execute_notebook):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        remote = execute_notebook(
            "erc_difference", **SMALL_LATTICE, scheduler=cluster.scheduler_address
        )
        assert cluster.scheduler.task_prefixes
    local = execute_notebook("erc_difference", **SMALL_LATTICE)
    assert get_outputs(remote) == get_outputs(local)
    verdicts = {record["verdict"] for record in get_outputs(local, MIME_TYPE)}
    assert "inconclusive" in verdicts
    assert verdicts <= {"reproduced", "inconclusive"}


def test_execute_script_is_idempotent_and_preserves_file_on_failure(tmp_path):
    def run_execute_script():
        command = [sys.executable, BOOK_DIRECTORY.parent / "scripts" / "execute.py", path]
        return subprocess.run(command, capture_output=True).returncode

    path = Path(shutil.copy(BOOK_DIRECTORY / "primer.ipynb", tmp_path))
    assert run_execute_script() == 0
    executed = path.read_bytes()
    assert run_execute_script() == 0
    assert path.read_bytes() == executed

    broken = executed.replace(b"estimates = runs(", b"estimates = undefined(")
    path.write_bytes(broken)
    assert run_execute_script() != 0
    assert path.read_bytes() == broken
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("means", "exit_status", "summary"),
    [
        ("1, 1, 0, seed - 2.5", 0, "inconclusive: 1; changed: 1"),
        ("1, 0, 0, 1", 1, "inconclusive: 2; changed: 0"),
        ("1, 1, 1.5 - seed, 2.5 - seed", 1, "inconclusive: 0; changed: 2"),
    ],
)
def test_seeds_script_allows_one_inconclusive_and_one_changed_verdict(
    tmp_path, means, exit_status, summary
):
    source = f"""
from telib.book.utilities.claims import ClaimEvaluator, check_above
for k, mean in enumerate([{means}]):
    check = check_above("x", [mean - 0.01, mean + 0.01])
    ClaimEvaluator(True, 1).evaluate_claim(str(k), "A claim.", "Fig. 1", check)
"""
    notebook = nbformat.read(BOOK_DIRECTORY / "scorecard.ipynb", 4)
    path = tmp_path / "chapter.ipynb"
    parameters_cell = nbformat.v4.new_code_cell("seed = 1", metadata={"tags": ["parameters"]})
    notebook.cells = [parameters_cell, nbformat.v4.new_code_cell(source)]
    nbformat.write(notebook, path)
    papermill.execute_notebook(path, path, progress_bar=False)
    original_bytes = path.read_bytes()
    command = [
        sys.executable,
        BOOK_DIRECTORY.parent / "scripts" / "seeds.py",
        path,
        "--seeds",
        "2",
        "3",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == exit_status
    assert summary in result.stdout
    assert path.read_bytes() == original_bytes
