"""The plain and the gated Ising model: argument validation and the result type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._core.checks import Seed, check_memory_limit, validate_choice, validate_integer
from .._core.jit import Array
from .._core.parallel import split_batches
from . import _metropolis

MAX_SIZE = 4096
Site = tuple[int, int]


@dataclass(frozen=True)
class Gate:
    """Allows the ``targets`` to flip only if ``source`` was up ``lag`` samples earlier.

    The gate also applies during the burn-in, and is open for the first ``lag`` sweeps.

    Parameters
    ----------
    source
        The (row, column) of the controlling site.
    targets
        The (row, column) pairs of the gated sites.
    lag
        The delay in sweeps, at least 1.
    """

    source: Site = (2, 2)
    targets: Sequence[Site] = ((0, 0), (1, 1))
    lag: int = 10


@dataclass(frozen=True, eq=False)
class IsingRun:
    """The result of :func:`ising`. ``spins[temperature, site, time]`` are ±1.

    ``magnetisation`` and ``energy`` are lattice totals, indexed ``[temperature, time]``.
    """

    spins: Array
    _totals: Array  # [total, time, temperature]; the time axis is empty if totals=False

    @property
    def magnetisation(self) -> Array:
        return self._get_total(0)

    @property
    def energy(self) -> Array:
        return self._get_total(1)

    def _get_total(self, index: int) -> Array:
        if self._totals.size == 0:
            raise AttributeError("magnetisation and energy were not recorded: pass totals=True")
        return self._totals[index].T


def ising(
    size: int,
    temperatures: ArrayLike,
    n_samples: int,
    *,
    sites: Iterable[Site] = ((0, 0), (1, 1), (2, 2)),
    gate: Gate | None = None,
    start: str = "up",
    burn_in: int = 2000,
    totals: bool = True,
    rng: Seed = None,
) -> IsingRun:
    """Simulate a periodic square Ising lattice by random-site Metropolis, with J = k = 1.

    Up to 64 temperatures cost about as much as one. They share their random numbers: each is an
    exact chain, but their errors are correlated, so estimate errors from separate calls.

    Parameters
    ----------
    size
        The side length of the lattice, from 2 to 4,096.
    temperatures
        One or more positive temperatures.
    n_samples
        The number of samples. One is taken after each sweep of ``size**2`` attempted flips.
    sites
        The (row, column) pairs to record.
    gate
        A :class:`Gate`, or None for the plain model.
    start
        The initial state: ``"up"``, ``"down"`` or ``"random"``.
    burn_in
        The number of initial sweeps to discard.
    totals
        Whether to record the magnetisation and the energy. False saves time and gives the same
        spins.
    rng
        A seed or a Generator.

    Returns
    -------
    IsingRun
        The recorded spins and the lattice totals.

    Examples
    --------
    >>> run = ising(10, [0.1, 2.5], 1000, rng=0)
    >>> run.spins.shape, int(run.magnetisation[0, -1]), int(run.energy[0, -1])
    ((2, 3, 1000), 100, -200)
    """
    size = validate_integer("size", size, 2, MAX_SIZE)
    n_samples = validate_integer("n_samples", n_samples, 1)
    burn_in = validate_integer("burn_in", burn_in, 0)
    start = validate_choice("start", start, "up", "down", "random")
    temperatures = _validate_temperatures(temperatures)
    recorded_sites = _flatten_sites("sites", sites, size)
    if not isinstance(gate, Gate | None):
        raise TypeError(f"gate must be a telib.models.Gate or None, not {gate!r}")
    gate = gate or Gate((0, 0), (), 1)
    gate_source = _flatten_sites("gate.source", [gate.source], size)[0]
    gated_sites = _flatten_sites("gate.targets", gate.targets, size)
    gate_lag = validate_integer("gate.lag", gate.lag, 1, 10**7)
    bytes_per_sample = len(recorded_sites) + (16 if totals else 0)
    check_memory_limit(
        f"n_samples={n_samples:,} at {len(temperatures):,} temperatures",
        n_samples * (len(temperatures) + 8) * bytes_per_sample,
    )

    rng = np.random.default_rng(rng)
    seed = rng.integers(2**64, dtype=np.uint64)
    is_down = rng.random(size**2) < {"up": 0, "down": 1, "random": 0.5}[start]
    spins = np.empty((len(temperatures), len(recorded_sites), n_samples), np.int8)
    lattice_totals = np.empty((2, n_samples if totals else 0, len(temperatures)), np.int64)
    for first_lane in range(0, len(temperatures), 64):
        lanes = slice(first_lane, first_lane + 64)
        lattice = is_down * ~np.uint64(0)
        gate_state = gate_source, gated_sites, np.zeros(gate_lag, np.uint64)
        rules = _metropolis.build_flip_rules(temperatures[lanes])
        words = np.empty((len(recorded_sites), n_samples), np.uint64)
        for sweeps in split_batches(burn_in + n_samples, cost=size**2 + 64):
            _metropolis.run_sweeps(
                lattice,
                size,
                seed,
                rules,
                gate_state,
                sweeps.start,
                sweeps.stop,
                burn_in,
                recorded_sites,
                words,
                lattice_totals,
                first_lane,
            )
        _metropolis.unpack_spins(words, spins[lanes])
    return IsingRun(spins, lattice_totals)


def _validate_temperatures(temperatures: ArrayLike) -> Array:
    values = np.atleast_1d(temperatures)
    if values.dtype.kind not in "iuf" or values.ndim != 1 or not (len(values) and all(values > 0)):
        raise ValueError(f"temperatures must be one or more positive numbers, not {temperatures!r}")
    return values.astype(float)


def _flatten_sites(name: str, sites: Iterable[Site], size: int) -> Array:
    indices = []
    for site in sites:
        if np.shape(site) != (2,):
            raise TypeError(f"{name} must be (row, column) pairs, not {site!r}")
        label = f"each row and column in {name}, on a lattice of size {size},"
        row, column = (validate_integer(label, coordinate, 0, size - 1) for coordinate in site)
        indices.append(row * size + column)
    return np.array(indices, np.int64)
