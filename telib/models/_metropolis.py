"""Random-site Metropolis sweeps at 64 temperatures at once.

Bit k of a site's word is 1 if its spin is down at temperature k. All temperatures share the chosen
site and the uniform number u. A spin flips if two or more of its four bonds are unsatisfied, if one
is and u < exp(-4/T), or if u < exp(-8/T).
"""

import numpy as np
from numpy import uint32, uint64

from .._core.jit import Array, inline_kernel, kernel

FlipRules = tuple[Array, Array]

_BLOCK_SIZE = 256  # attempts per block; generating their random numbers together vectorises
_COARSE_BITS = 13
_MAX_SEARCHED_SITES = 8  # up to this many, searching a block is faster than masking each attempt
_N_RANKS = 129  # the possible ranks of u among 2 thresholds for each of 64 temperatures
_LOW_HALF_MASK = uint64(2**32 - 1)
_BYTE_LSB_MASK = uint64(0x0101010101010101)
_STRIDE = 32  # words per iteration of a vectorised loop; the remainder is scalar
# Up to this many words, the counts fit in a byte, and carry-save addition would be slower.
_MAX_BYTE_COUNT_WORDS = 7 * _STRIDE


def build_flip_rules(temperatures: Array) -> FlipRules:
    """Return the rank of u among all thresholds by its leading bits, and a table by that rank.

    u is a 32-bit integer, and its leading bits give a lower bound on its rank. The table holds the
    upper threshold of each rank, then the bit masks of the temperatures at which a spin with one
    unsatisfied bond flips, then the masks for a spin with none.
    """
    thresholds = np.rint(np.exp(-np.array([[4], [8]]) / temperatures) * 2**32).astype(uint64)
    upper_bounds = np.full(_N_RANKS, 2**32, uint64)
    upper_bounds[: thresholds.size] = np.sort(thresholds, axis=None)
    lower_bounds = np.insert(upper_bounds[:-1], 0, 0)
    bits = uint64(1) << np.arange(len(temperatures), dtype=uint64)
    accepted = ((lower_bounds[:, None] < thresholds[:, None]) * bits).sum(axis=2, dtype=uint64)
    coarse_u = np.arange(2**_COARSE_BITS, dtype=uint64) << uint64(32 - _COARSE_BITS)
    coarse_rank = np.searchsorted(upper_bounds, coarse_u, side="right").astype(np.uint8)
    return coarse_rank, np.append(upper_bounds, accepted)


@kernel
def run_sweeps(
    spins: Array,
    size: int,
    seed: uint64,
    rules: FlipRules,
    gate: tuple[int, Array, Array],
    first_sweep: int,
    stop_sweep: int,
    burn_in: int,
    recorded_sites: Array,
    words: Array,
    totals: Array,
    first_lane: int,
) -> None:
    gate_source, gated_sites, source_history = gate
    n_sites = size * size
    n_lanes = min(64, totals.shape[2] - first_lane)
    attempts = np.empty(6 * _BLOCK_SIZE, uint32)
    flip_masks = np.full(n_sites, ~uint64(0))
    scratch = np.empty(2 * n_sites, uint64)
    n_down, n_walls = np.empty(64, np.int64), np.empty(64, np.int64)
    for sweep in range(first_sweep, stop_sweep):
        for site in gated_sites:
            flip_masks[site] = ~source_history[sweep % len(source_history)]
        for block_start in range(0, n_sites, _BLOCK_SIZE):
            n_attempts = min(_BLOCK_SIZE, n_sites - block_start)
            _draw_attempts(seed, sweep * n_sites + block_start, size, attempts, n_attempts)
            if len(gated_sites) > _MAX_SEARCHED_SITES or _is_any_attempted(
                gated_sites, attempts, n_attempts
            ):
                _attempt_flips(spins, flip_masks, rules, attempts, n_attempts)
            else:
                _attempt_flips(spins, None, rules, attempts, n_attempts)
        source_history[sweep % len(source_history)] = spins[gate_source]

        if sweep >= burn_in:
            for k in range(len(recorded_sites)):
                words[k, sweep - burn_in] = spins[recorded_sites[k]]
        if sweep >= burn_in and totals.size:
            for site in range(n_sites):
                scratch[site] = spins[site]
            _count_by_lane(scratch, n_sites, n_lanes, n_down)
            _mark_walls(spins, size, scratch)
            _count_by_lane(scratch, n_sites, n_lanes, n_walls)
            for lane in range(n_lanes):
                time = uint64(sweep - burn_in)
                temperature = uint64(first_lane + lane)
                totals[0, time, temperature] = n_sites - 2 * n_down[lane]
                totals[1, time, temperature] = 4 * n_walls[lane] - 2 * n_sites


@kernel
def unpack_spins(words: Array, spins: Array) -> None:
    for lane in range(len(spins)):
        for site in range(len(words)):
            for t in range(words.shape[1]):
                spins[lane, site, t] = -1 if (words[site, t] >> uint64(lane)) & uint64(1) else 1


@kernel
def _draw_attempts(seed: uint64, step: int, size: int, attempts: Array, n_attempts: int) -> None:
    """Fill six rows: the site, its four neighbours and u. The generator is SplitMix64."""
    width = uint32(size)
    n_sites = uint32(size * size)
    for i in range(n_attempts):
        z = seed + uint64(step + i) * uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
        z ^= z >> uint64(31)
        scaled = (z >> uint64(32)) * width
        attempts[i] = scaled >> uint64(32)
        attempts[i + _BLOCK_SIZE] = (scaled & _LOW_HALF_MASK) * width >> uint64(32)
        attempts[i + 5 * _BLOCK_SIZE] = z
    # A separate loop is purely 32-bit, which doubles the SIMD lanes.
    for i in range(n_attempts):
        row = attempts[i]
        column = attempts[i + _BLOCK_SIZE]
        site = uint32(row * width + column)
        last = uint32(size - 1)
        attempts[i] = site
        attempts[i + _BLOCK_SIZE] = uint32(site + last) if column == 0 else uint32(site - 1)
        attempts[i + 2 * _BLOCK_SIZE] = uint32(site - last) if column == last else uint32(site + 1)
        attempts[i + 3 * _BLOCK_SIZE] = uint32(site - width) + (n_sites if row == 0 else uint32(0))
        attempts[i + 4 * _BLOCK_SIZE] = column if row == last else uint32(site + width)


@kernel
def _is_any_attempted(sites: Array, attempts: Array, n_attempts: int) -> bool:
    is_attempted = False
    for site in sites:
        for i in range(n_attempts):
            is_attempted |= attempts[i] == uint32(site)
    return is_attempted


@kernel
def _attempt_flips(
    spins: Array, flip_masks: Array | None, rules: FlipRules, attempts: Array, n_attempts: int
) -> None:
    """``flip_masks`` has the lanes in which each site may flip. None compiles without masking."""
    coarse_rank, by_rank = rules
    for i in range(n_attempts):
        u = attempts[i + 5 * _BLOCK_SIZE]
        rank = uint64(coarse_rank[u >> uint32(32 - _COARSE_BITS)])
        while u >= by_rank[rank]:
            rank += uint64(1)
        one_bond_mask = by_rank[rank + uint64(_N_RANKS)]
        no_bond_mask = by_rank[rank + uint64(2 * _N_RANKS)]
        site = attempts[i]
        spin = spins[site]
        left = spins[attempts[i + _BLOCK_SIZE]]
        up = spins[attempts[i + 3 * _BLOCK_SIZE]]
        # Opposite neighbours that differ make one unsatisfied bond; otherwise, none or two.
        horizontal, vertical = (
            left ^ spins[attempts[i + 2 * _BLOCK_SIZE]],
            up ^ spins[attempts[i + 4 * _BLOCK_SIZE]],
        )
        has_two_bonds = (
            ((spin ^ left) & ~horizontal) | ((spin ^ up) & ~vertical) | (horizontal & vertical)
        )
        flip = has_two_bonds | ((horizontal | vertical) & one_bond_mask) | no_bond_mask
        if flip_masks is not None:
            flip &= flip_masks[site]
        spins[site] = spin ^ flip


@kernel
def _mark_walls(spins: Array, size: int, walls: Array) -> None:
    """Mark exactly half of the unsatisfied bonds."""
    # Unsigned indices skip the negative-index check, and slicing would dominate the time for a
    # small lattice.
    n = uint64(len(spins))
    width = uint64(size)
    one = uint64(1)
    for i in range(n - width):
        walls[i] = _compute_wall_mask(spins[i], spins[i + one], spins[i + width])
    for i in range(n - width, n - one):  # the last row
        walls[i] = _compute_wall_mask(spins[i], spins[i + one], spins[i + width - n])
    for i in range(width - one, n, width):  # the last column
        below = i + width if i + width < n else width - one
        walls[i] = _compute_wall_mask(spins[i], spins[i + one - width], spins[below])


@inline_kernel
def _compute_wall_mask(spin: uint64, right: uint64, below: uint64) -> uint64:
    """Mark up-after-down transitions along rows, and down-after-up transitions along columns.

    A periodic row or column has equally many of each, and no site can have both marks.
    """
    return (spin & ~right) | (~spin & below)


@kernel
def _count_by_lane(words: Array, n_words: int, n_lanes: int, counts: Array) -> None:
    """Count the set bits in each lane of the first ``n_words`` words, by carry-save addition.

    Three words add to a sum of the same weight and a carry of twice the weight. The sums overwrite
    the words and the carries are appended, so ``words`` must have length ``2 * n_words``.
    """
    counts[:] = 0
    start, weight = 0, 1
    while n_words:
        first_carry = stop = start + n_words
        while n_words > _MAX_BYTE_COUNT_WORDS:
            third = n_words // (3 * _STRIDE) * _STRIDE
            n_words -= 2 * third
            for i in range(third):
                sum_index = uint64(start + i)
                carry_index = uint64(stop + i)
                addend_index = start + n_words + i
                a = words[sum_index]
                b = words[uint64(addend_index)]
                c = words[uint64(addend_index + third)]
                words[sum_index], words[carry_index] = a ^ b ^ c, (a & b) | (c & (a ^ b))
            stop += third
        for bit in range(min(8, n_lanes)):
            packed = uint64(0)  # each byte counts one lane
            for i in range(n_words):
                packed += (words[uint64(start + i)] >> uint64(bit)) & _BYTE_LSB_MASK
            for byte in range(8):
                counts[8 * byte + bit] += weight * np.int64(np.uint8(packed >> uint64(8 * byte)))
        start = first_carry
        n_words = stop - first_carry
        weight = 2 * weight
