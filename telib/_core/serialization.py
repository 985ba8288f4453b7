"""Convert results to values that strict JSON can represent."""

import math
from typing import Any

import numpy as np


def convert_to_json_value(value: Any) -> Any:
    """Convert ``value`` recursively. NaN and inf become None, and other types become strings."""
    if isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): convert_to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [convert_to_json_value(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
