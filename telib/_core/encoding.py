"""Encode categorical values as small integer codes, and join columns of codes.

Codes run from 0 to ``n_states - 1``, and ``GAP`` marks a missing sample.
"""

from functools import reduce
from typing import Any

import numpy as np

from .checks import MAX_SAMPLES
from .jit import Array, inline_kernel, kernel
from .series import as_array, is_missing_value

GAP = -1
Coded = tuple[Array, int]  # the codes, and an upper bound on the number of states
_KERNEL_DTYPES = frozenset(map(np.dtype, "bBhHiIlLqQfd"))  # the dtypes that the kernels accept


def get_max_states(n_samples: int) -> int:
    """Return the maximum state count of a column, which keeps memory linear in ``n_samples``."""
    if n_samples < MAX_SAMPLES // 2:
        return 4096 + 4 * n_samples
    return 2 * MAX_SAMPLES  # fits in int32


def encode_series(name: str, series: Any) -> Coded:
    """Return the codes of a series or of trials, in the shape of the input."""
    values = series
    if type(series) is not np.ndarray:
        if hasattr(series, "factorize") and series.dtype.name in ("category", "str", "string"):
            codes, labels = series.factorize()
            return _downcast_codes(codes, len(labels))
        values = as_array(name, series)
    if not 0 < values.size <= MAX_SAMPLES:
        raise ValueError(f"{name} must have 1 to {MAX_SAMPLES:,} samples, not {values.size:,}")
    encode_values = _encode_numbers if values.dtype in _KERNEL_DTYPES else _encode_other_dtype
    if values.ndim == 1:
        return encode_values(name, values)
    codes, n_states = encode_values(name, values.ravel())
    return codes.reshape(values.shape), n_states


def join_codes(first: Coded, second: Coded) -> Coded:
    """Return one code for each pair of codes, or GAP where either code is GAP."""
    n_pairs = first[1] * second[1]
    n_samples = len(first[0])
    is_within_limit = n_pairs <= get_max_states(n_samples)
    pairs: Array = np.empty(n_samples, _select_code_dtype(n_pairs) if is_within_limit else np.int64)
    _encode_pairs(first[0], second[0], second[1], pairs)
    return (pairs, n_pairs) if is_within_limit else _encode_keys(pairs, pairs == GAP)


def _encode_numbers(name: str, values: Array) -> Coded:
    codes = np.empty(len(values), np.int8)
    n_states = _encode_small_integers(values, codes)
    if n_states:
        return codes, n_states
    if values.dtype.kind in "iu":
        minimum = values.min()
        if int(values.max()) - int(minimum) < 63:
            return codes, _encode_small_integers(values - minimum, codes)
    is_missing = codes == GAP
    if values.dtype.kind == "f":
        _require_integers(name, values[~is_missing])
        values = (values + np.float64(0)).view(np.int64)  # adding zero merges -0.0 with 0.0
    return _encode_keys(values.astype(np.int64, copy=False), is_missing)


def _encode_objects(name: str, values: Array) -> Coded:
    if values.dtype.kind == "c":
        raise TypeError(f"{name} must hold symbols, not complex numbers")
    labels = values.tolist()
    try:
        code_by_label = dict.fromkeys(labels, GAP)
    except TypeError as error:
        raise TypeError(f"{name} must hold one symbol per sample ({error})") from error
    states = [label for label in code_by_label if not is_missing_value(label)]
    _require_integers(name, np.array([x for x in states if isinstance(x, float | np.floating)]))
    code_by_label.update(zip(states, range(len(states))))
    return _downcast_codes(
        np.fromiter(map(code_by_label.get, labels), np.int32, len(labels)), len(states)
    )


def _encode_strings(name: str, values: Array) -> Coded:
    """Encode fixed-width strings by joining the codes of their character columns."""
    characters = np.ascontiguousarray(values).view(np.uint32).reshape(len(values), -1)
    codes, _ = reduce(join_codes, (_encode_numbers(name, column.copy()) for column in characters.T))
    return _encode_numbers(name, codes)


def _encode_other_dtype(name: str, values: Array) -> Coded:
    if values.dtype.kind == "b":  # the kernels take no booleans
        return _encode_numbers(name, values.view(np.int8))
    if not values.dtype.isnative:
        return encode_series(name, values.astype(values.dtype.newbyteorder("=")))
    if values.dtype.kind == "U":
        return _encode_strings(name, values)
    return _encode_objects(name, values)


def _require_integers(name: str, values: Array) -> None:
    is_continuous = np.isinf(values) | (values != np.floor(values))
    if is_continuous.any():
        raise ValueError(
            f"{name} holds continuous values such as {values[is_continuous.argmax()]}, "
            "not symbols: convert it with telib.quantile_bins, telib.uniform_bins or "
            "telib.ordinal_patterns"
        )


def _select_code_dtype(n_states: int) -> type:
    return np.int8 if n_states < 2**7 else np.int32


def _downcast_codes(codes: Array, n_states: int) -> Coded:
    return codes.astype(_select_code_dtype(n_states), copy=False), max(n_states, 1)


def _encode_keys(keys: Array, is_missing: Array) -> Coded:
    codes = np.empty(len(keys), np.int32)
    return _downcast_codes(codes, _factorize_keys(keys, is_missing, codes))


@kernel
def _encode_small_integers(values: Array, codes: Array) -> int:
    """Encode integers from -63 to 62 by rank, in vectorised passes over int8.

    Return the number of states, or 0 for any other ``values``. NaN is coded as GAP in both cases.
    """
    has_fraction = False
    for i in range(len(values)):
        value = values[i]
        clamped = np.int8(min(max(value, np.int8(-64)), np.int8(63))) if value == value else -65
        codes[i] = clamped + 64
        if isinstance(value, (np.float32, np.float64)):
            has_fraction |= value > np.floor(value)

    low, high = np.uint8(126), np.int8(0)
    for i in range(len(codes)):
        # As uint8, GAP is 255, so it does not lower the minimum.
        low = min(low, np.uint8(codes[i]))
        high = max(high, codes[i])
    if has_fraction or low == 0 or high == 127:
        return 0

    min_code = np.int8(low)
    for i in range(len(codes)):
        codes[i] = np.int8(codes[i] - min_code) if codes[i] >= 0 else GAP
    n_states = 0
    for label in range(high - min_code + 1):
        old_code, new_code = np.int8(label), np.int8(n_states)
        n_states += _has_code(old_code, codes)
        if new_code < old_code and new_code < n_states:
            for i in range(len(codes)):
                codes[i] = new_code if codes[i] == old_code else codes[i]
    return max(n_states, 1)


@inline_kernel
def _has_code(code: np.int8, codes: Array) -> bool:
    for start in range(0, len(codes), 512):
        chunk = codes[start : start + 512]
        is_found = False
        for i in range(len(chunk)):
            is_found |= chunk[i] == code
        if is_found:
            return True
    return False


@kernel
def _encode_pairs(first: Array, second: Array, n_second: int, pairs: Array) -> None:
    # numba would widen to 64 bits, which leaves fewer SIMD lanes.
    code_type = pairs.dtype.type
    for i in range(len(pairs)):
        pair = code_type(
            code_type(code_type(first[i]) * code_type(n_second)) + code_type(second[i])
        )
        pairs[i] = code_type(GAP) if min(first[i], second[i]) < 0 else pair


@kernel
def _factorize_keys(keys: Array, is_missing: Array, codes: Array) -> int:
    """Encode ``keys`` in order of first occurrence, and return the number of states.

    The hash table uses open addressing. A slot holds a key's first index plus 1, or 0 if empty.
    """
    n_bits = 1
    while 1 << n_bits < 2 * len(keys):
        n_bits += 1
    slots = np.zeros(1 << n_bits, np.int32)
    n_states = 0
    for i in range(len(keys)):
        if is_missing[i]:
            codes[i] = GAP
            continue
        key = np.uint64(keys[i])
        hash_value = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(hash_value >> np.uint64(64 - n_bits))
        while slots[slot] and keys[slots[slot] - 1] != keys[i]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot]:
            codes[i] = codes[slots[slot] - 1]
        else:
            slots[slot] = i + 1
            codes[i] = n_states
            n_states += 1
    return n_states
