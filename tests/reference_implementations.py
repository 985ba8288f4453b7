"""Slow reference implementations of the kernels. This module does not import telib."""

import itertools
import math
from collections import Counter

import numba
import numpy as np


def build_windows(
    source, target, lag=1, target_history=1, source_history=1, target_lag=1, given=()
):
    """Return {time: (target value, source history, condition)} for one trial; NaN is missing."""
    rows = {}
    for t in range(len(target)):
        source_terms = [(source, lag + k) for k in range(source_history)]
        condition = [(target, target_lag + k) for k in range(target_history)] + list(given)
        term_groups = [(target, 0)], source_terms, condition
        if all(
            t >= offset and not math.isnan(x[t - offset])
            for terms in term_groups
            for x, offset in terms
        ):
            rows[t] = tuple(tuple(x[t - offset] for x, offset in terms) for terms in term_groups)
    return rows


def compute_local_values(rows):
    joint = Counter(rows)
    source_margin = Counter((history, condition) for _, history, condition in rows)
    target_margin = Counter((current, condition) for current, _, condition in rows)
    condition_margin = Counter(condition for _, _, condition in rows)
    return [
        math.log(joint[current, history, condition] / source_margin[history, condition])
        - math.log(target_margin[current, condition] / condition_margin[condition])
        for current, history, condition in rows
    ]


def compute_information(rows):
    return math.fsum(compute_local_values(rows)) / len(rows)


def compute_transfer_entropy(source, target, **options):
    return compute_information(list(build_windows(source, target, **options).values()))


def compute_shuffled_transfer_entropy(source, target, n_surrogates, rng):
    current, history, condition = zip(*build_windows(source, target).values())
    orders = (rng.permutation(len(history)) for _ in range(n_surrogates))
    return [
        compute_information(list(zip(current, [history[i] for i in order], condition)))
        for order in orders
    ]


def compute_ordinal_patterns(x, order, delay):
    code_by_ranks = {ranks: k for k, ranks in enumerate(itertools.permutations(range(order)))}
    patterns = [math.nan] * len(x)
    for t in range((order - 1) * delay, len(x)):
        window = [x[t - k * delay] for k in reversed(range(order))]
        if not any(math.isnan(value) for value in window):
            sorted_indices = sorted(range(order), key=window.__getitem__)
            patterns[t] = code_by_ranks[tuple(sorted_indices.index(i) for i in range(order))]
    return patterns


def compute_lattice_energy(spins):
    """Return the total energy of spins[..., row, column]."""
    return -(spins * (np.roll(spins, 1, -1) + np.roll(spins, 1, -2))).sum(axis=(-1, -2))


def enumerate_ising(size, temperature):
    """Return the exact mean energy and mean absolute magnetisation."""
    states = np.array(list(itertools.product((-1, 1), repeat=size**2))).reshape(-1, size, size)
    energy = compute_lattice_energy(states)
    weights = np.exp(-energy / temperature)
    return np.average([energy, abs(states.sum(axis=(1, 2)))], axis=1, weights=weights)


@numba.njit
def simulate_gated_ising(size, temperature, n_samples, gate_lag, rng):
    """Return the spins of A, B and G, where G gates A and B."""
    spins = np.ones((size, size), np.int64)
    record = np.empty((3, n_samples), np.int64)
    for n in range(n_samples):
        is_closed = n >= gate_lag and record[2, n - gate_lag] == -1
        for _ in range(size * size):
            i, j = int(rng.random() * size), int(rng.random() * size)
            if is_closed and i == j and i < 2:
                continue
            field = spins[i - 1, j] + spins[i, j - 1]
            field += spins[(i + 1) % size, j] + spins[i, (j + 1) % size]
            if rng.random() < math.exp(-2 * spins[i, j] * field / temperature):
                spins[i, j] *= -1
        for k in range(3):
            record[k, n] = spins[k, k]
    return record


def generate_splitmix64(seed):
    """Yield the 64-bit numbers of the SplitMix64 generator."""
    for step in itertools.count():
        z = (seed + step * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def simulate_metropolis(size, temperatures, n_samples, draws, gate_source, gated_sites, gate_lag):
    """Return spins[time, row, column, temperature]. Each draw gives a site and a uniform."""
    spins = np.ones((size, size, len(temperatures)), int)
    record = []
    for n in range(n_samples):
        for z in itertools.islice(draws, size * size):
            i, j = divmod((z >> 32) * size * size >> 32, size)
            u = z % 2**32
            field = spins[i - 1, j] + spins[i, j - 1]
            field += spins[(i + 1) % size, j] + spins[i, (j + 1) % size]
            flips = u < np.rint(2**32 * np.exp(-2 * spins[i, j] * field / temperatures))
            if (i, j) in gated_sites and n >= gate_lag:
                flips &= record[n - gate_lag][gate_source] == 1
            spins[i, j, flips] *= -1
        record.append(spins.copy())
    return np.array(record)


def simulate_coupled_arma(noise, p, q, rho, coupling, delay):
    x, y = [], []
    for t in range(noise.shape[1]):
        uncoupled_x = rho * sum(x[-p:]) + sum(noise[0, max(0, t - q) : t])
        uncoupled_y = rho * sum(y[-p:]) + sum(noise[1, max(0, t - q) : t])
        y.append((1 - coupling) * uncoupled_y + coupling * (x[-delay] if t >= delay else 0))
        x.append(uncoupled_x)
    return x, y
