"""For the planning notebook: simulate studies from a pilot, and describe a power curve."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..power import PowerCurve, Simulate
from ..report.settings import Settings
from ..report.study import Study
from .signal_injection import CouplingInjector, shift_circularly

_MIN_OBSERVATIONS = 100
# The pilot is repeated at most once per this many observations. With more copies, a circular shift
# would recur, and its chance correlation would count as a coupling.
_MIN_OBSERVATIONS_PER_COPY = 20


def build_pilot_simulator(
    path: str | Path,
    names: Sequence[str],
    coupling: float,
    delay: int,
    limits: tuple[int, int],
    **options: Any,
) -> tuple[Simulate, tuple[int, int]]:
    """Return a simulator, and the ``limits`` on a study's length, narrowed to fit the pilot.

    A study concatenates copies of the pilot. Each copy has a new circular shift of the source, and
    ``coupling`` injected at lag ``delay``. ``options`` are fields of ``Settings``. They must
    include the test's ``n_bins``, as the simulated series keep the types of the pilot's columns.
    """
    if not all(names):
        raise ValueError(
            f"source and target must both name a column of the pilot, not {list(names)}"
        )
    study = Study.read(path, Settings(source=names[0], target=names[1], **options))
    source, target = (column.values for column in study.columns)
    complete_indices = np.flatnonzero(~np.isnan(source + target))
    n_complete = len(complete_indices)
    if n_complete < _MIN_OBSERVATIONS:
        raise ValueError(
            f"pilot must have at least {_MIN_OBSERVATIONS} steps at which source and target "
            f"are both observed, not {n_complete}"
        )

    def simulate_study(n: int, rng: np.random.Generator) -> tuple[Any, Any]:
        injector = CouplingInjector(target, rng)
        start = rng.integers(target.size)
        copies = []
        for _ in range((start + n) // target.size + 1):
            (surrogate_source,) = shift_circularly([source], rng)
            coupled_target = injector.inject_coupling(surrogate_source, delay, coupling)
            copy = np.vstack([surrogate_source, coupled_target])
            # A trailing NaN keeps windows from spanning two copies.
            copies.append(np.pad(copy, [(0, 0), (0, 1)], constant_values=np.nan))
        x, y = (
            study.replace_values(column, values[start : start + n])
            for column, values in zip(study.columns, np.hstack(copies))
        )
        return x, y

    # From any start index, the shortest study must contain limits[0] complete observations.
    n_wraps, end_indices = np.divmod(np.arange(n_complete) + limits[0], n_complete)
    min_length = int(
        (complete_indices[end_indices] + n_wraps * target.size - complete_indices).max()
    )
    max_length = min(limits[1], target.size * n_complete // _MIN_OBSERVATIONS_PER_COPY)
    return simulate_study, (min_length, max(min_length, max_length))


def validate_file_options(name: str, value: Any) -> dict[str, Any]:
    """Check that the parameter ``name`` is a dict of options of ``read_series``."""
    allowed_keys = "time", "date_order", "decimal", "missing", "encoding", "sheet"
    if not isinstance(value, dict) or not set(value) <= set(allowed_keys):
        raise ValueError(
            f"{name} must be a dict with keys among {', '.join(allowed_keys)}, not {value!r}"
        )
    return value


def format_advice(curve: PowerCurve, required_power: float) -> Iterator[str]:
    """Yield sentences on the length that gives ``required_power``, or on why none does."""
    size = curve.minimum_size(required_power)
    insufficient_size, sufficient_size = curve.size_interval(required_power)
    if size is None:
        yield (
            f"No length up to {curve.sizes[-1]:,} steps gives {required_power:.0%} power: "
            f"that one gives {curve.power[-1]:.0%}. "
            "The link is too weak for these lags, gaps and memory. "
            "If you gave a pilot, a longer one would allow longer studies to be tried."
        )
    elif size == curve.sizes[0]:
        yield f"Even the shortest length tried, {size:,} steps, gives {curve.power[0]:.0%} power."
    else:
        yield f"The power reaches {required_power:.0%} at about {size:,} steps."
    if insufficient_size and size:
        yield f"With {insufficient_size:,} it surely falls short."
    if sufficient_size:
        yield f"Plan for {sufficient_size:,} steps, which surely have that power."
    elif size:
        yield (
            f"Plan for {curve.sizes[-1]:,} steps, which gave {curve.power[-1]:.0%}. "
            f"{curve.n_runs:,} runs are too few to be sure of that: raise n_runs."
        )
