"""Convert input series to arrays, with time along the last axis and explicit missing values."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from .checks import MAX_SAMPLES, validate_integer
from .jit import Array

EXACT_INTEGER_LIMIT = 2**53  # float64 represents every integer below this exactly

_Text = str | bytes


def as_array(name: str, series: Any) -> Array:
    """Convert ``series`` and keep distinct values distinct. A masked entry becomes NaN or None."""
    if type(series) is np.ndarray and series.size <= MAX_SAMPLES:
        return series
    size = count_samples(series)
    if size > MAX_SAMPLES:
        raise ValueError(f"{name} must have 1 to {MAX_SAMPLES:,} samples, not {size:,}")
    if isinstance(series, np.ma.MaskedArray):
        fill_value = np.nan if series.dtype.kind == "f" else np.array(None)
        return np.where(np.ma.getmaskarray(series), fill_value, series.data)
    if is_nonempty_sequence(series):
        item_types = set(map(type, series))
        if any(
            issubclass(item_type, Sized) and not issubclass(item_type, _Text)
            for item_type in item_types
        ):
            return _stack_trials(name, [as_array(name, trial) for trial in series])
        # A string dtype would pad every value to the longest, and convert NaN to "nan".
        if any(issubclass(item_type, _Text) for item_type in item_types):
            return np.array(series, object)
    values = np.asarray(series)
    was_cast_to_float = values.dtype.kind == "f" and values.dtype is not getattr(
        series, "dtype", None
    )
    if was_cast_to_float and (abs(values) >= np.float64(EXACT_INTEGER_LIMIT)).any():
        return _convert_to_objects(series)
    return values


def _convert_to_objects(series: Any) -> Array:
    if hasattr(series, "astype"):
        return np.asarray(series.astype(object), object)
    for method in "to_list", "to_pylist":  # polars and pyarrow would convert to float first
        if hasattr(series, method):
            return np.asarray(getattr(series, method)(), object)
    return np.asarray(series, object)


def is_pandas(series: Any) -> bool:
    return hasattr(series, "iloc")


def is_xarray(series: Any) -> bool:
    """Return whether ``series`` is a DataArray, without importing xarray."""
    return hasattr(series, "coords") and hasattr(series, "dims") and hasattr(series, "ndim")


def is_nonempty_sequence(series: Any) -> bool:
    return isinstance(series, Sequence) and not isinstance(series, _Text) and len(series) > 0


def get_series_name(series: Any, default: str) -> str:
    name = getattr(series, "name", None)
    return default if name is None else str(name) or default


def count_samples(series: Any) -> int:
    """Count the samples without copying any."""
    if is_nonempty_sequence(series):
        return len(series) * count_samples(series[0])
    if hasattr(series, "size") or isinstance(series, _Text) or not isinstance(series, Sized):
        return getattr(series, "size", 1)
    return len(series)  # a polars or pyarrow column


def _stack_trials(name: str, trials: list[Array]) -> Array:
    shapes = {trial.shape for trial in trials}
    if len(shapes) > 1:
        raise ValueError(
            f"{name} has trials of unequal length, with shapes from {min(shapes)} to "
            f"{max(shapes)}: pad them with NaN"
        )
    return np.stack(trials, dtype=object if len({trial.dtype for trial in trials}) > 1 else None)


def move_time_axis_last(name: str, values: Array, axis: int | None) -> Array:
    """Return 1-D values as they are, and 2-D values as [trial, time]."""
    if values.ndim == 1 and axis is None:
        return values
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must be a series (1-D) or trials (2-D), not {values.ndim}-D")
    if axis is None:
        raise ValueError(f"{name} has shape {values.shape}: set axis to the index of its time axis")
    return np.moveaxis(values, validate_integer("axis", axis, -values.ndim, values.ndim - 1), -1)


def is_missing_value(value: Any) -> bool:
    """Return whether ``value`` is None, NaN, NaT or ``pd.NA``, whose comparisons return NA."""
    equals_itself = value == value
    return value is None or not isinstance(equals_itself, bool | np.bool_) or not equals_itself


def copy_index(series: Any, values: Array) -> Any:
    """Give ``values`` the index of a pandas or xarray ``series``, for later calls to validate."""
    if is_xarray(series):
        return type(series)(values, coords=series.coords, dims=series.dims, name=series.name)
    if not is_pandas(series):
        return values
    if series.ndim == 1:
        return type(series)(values, index=series.index, name=series.name)
    return type(series)(values, index=series.index, columns=series.columns)
