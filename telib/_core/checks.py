"""Argument validation. Each error names the parameter, its value and the rule."""

import math
from numbers import Real
from typing import Any

import numpy as np

Seed = int | np.random.Generator | np.random.SeedSequence | None

MAX_SAMPLES = 10**9
MAX_RESULT_BYTES = 8 * 2**30


def validate_integer(name: str, value: Any, low: int, high: int = MAX_SAMPLES) -> int:
    """Return ``value`` as an int from ``low`` to ``high``; ``1e5`` is accepted."""
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not low <= float(value) <= high or value != math.floor(value):
        raise ValueError(f"{name} must be an integer from {low:,} to {high:,}, not {value}")
    return int(float(value))


def validate_float(name: str, value: Any, low: float, high: float) -> float:
    """Return ``value`` as a float from ``low`` to ``high``."""
    if type(value) is float and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value}")
    return float(value)


def validate_integers(name: str, values: Any, low: int, high: int = MAX_SAMPLES) -> list[int]:
    """Return the non-empty sequence ``values`` as a list of ints from ``low`` to ``high``."""
    if isinstance(values, str) or not np.iterable(values):
        raise TypeError(f"{name} must be a sequence such as range(1, 11), not {values!r}")
    label = f"each of {name}"
    # A range is monotonic, so only its endpoints need validation.
    if isinstance(values, range) and values:
        validate_integer(label, values[0], low, high)
        validate_integer(label, values[-1], low, high)
        validate_integer(f"the number of {name}", len(values), 1, 10**7)
        return list(values)
    items = values.tolist() if isinstance(values, np.ndarray) else values
    integers = [validate_integer(label, value, low, high) for value in items]
    if not integers:
        raise ValueError(f"{name} must not be empty")
    return integers


def validate_choice(name: str, value: Any, *options: str) -> str:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def get_nats_per_unit(base: float) -> float:
    if base == math.e:
        return 1.0
    if validate_float("base", base, 1, 1e300) == 1:
        raise ValueError(f"base must be greater than 1, not {base}: use 2 for bits or e for nats")
    return math.log(base)


def check_memory_limit(description: str, n_bytes: int) -> None:
    if n_bytes > MAX_RESULT_BYTES:
        raise ValueError(
            f"{description} would require {n_bytes / 2**30:,.0f} GiB, which exceeds the limit of "
            f"{MAX_RESULT_BYTES // 2**30} GiB: split the work into smaller calls"
        )
