"""Re-run the chapters on other seeds, and compare their verdicts with the stored ones.

The exit status is 1 if more than one of the papers' claims is stored as inconclusive, or if more
than one has a different verdict on any seed. Our own findings are listed but not counted.
"""

import argparse
import sys
from pathlib import Path

import papermill

from telib.book.utilities.claims import VerdictRecord
from telib.book.utilities.stored_outputs import CHAPTERS, read_cells, read_records

BOOK_DIRECTORY = Path(__file__).parents[1] / "book"
MAX_UNSTABLE_CLAIMS = 1  # applies separately to inconclusive and to changed verdicts


def execute_with_seed(path: Path, seed: int) -> dict[str, str]:
    """Return the verdicts by claim key. The executed notebook is kept for inspection."""
    output_path = Path("_build", "seeds", str(seed), path.name)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    papermill.execute_notebook(path, output_path, {"seed": seed}, progress_bar=sys.stderr.isatty())
    print(f"wrote {output_path}", flush=True)
    return {record.key: record.verdict for record in read_records(read_cells(output_path))}


def find_unstable_verdicts(path: Path, seeds: list[int]) -> list[tuple[VerdictRecord, bool]]:
    """Print and return (record, has_changed) for each inconclusive or seed-dependent verdict."""
    runs = {seed: execute_with_seed(path, seed) for seed in seeds}
    unstable = []
    for record in read_records(read_cells(path)):
        verdict_by_seed = {seed: run.get(record.key, "missing") for seed, run in runs.items()}
        changes = [
            f"{verdict} on seed {seed}"
            for seed, verdict in verdict_by_seed.items()
            if verdict != record.verdict
        ]
        if changes or record.verdict == "inconclusive":
            print(f"  {record.key} ({record.where}):", "; ".join([record.verdict, *changes]))
            unstable.append((record, bool(changes)))
    return unstable


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    chapters = [BOOK_DIRECTORY / f"{name}.ipynb" for name in CHAPTERS]
    parser.add_argument("notebooks", nargs="*", type=Path, default=chapters)
    parser.add_argument("--seeds", nargs="+", type=int, required=True)
    arguments = parser.parse_args()
    unstable = [
        item
        for path in arguments.notebooks
        for item in find_unstable_verdicts(path, arguments.seeds)
    ]
    claims = [(record, has_changed) for record, has_changed in unstable if not record.ours]
    n_inconclusive = sum(record.verdict == "inconclusive" for record, _ in claims)
    n_changed = sum(has_changed for _, has_changed in claims)
    print(
        f"inconclusive: {n_inconclusive}; changed: {n_changed}; "
        f"allowed: {MAX_UNSTABLE_CLAIMS} of each"
    )
    sys.exit(max(n_inconclusive, n_changed) > MAX_UNSTABLE_CLAIMS)
