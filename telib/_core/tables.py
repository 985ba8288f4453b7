"""Split a table of any library into its named columns."""

from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw

from .series import is_xarray


def split_columns(data: Any) -> list[tuple[Any, Any]]:
    """Return the (name, series) of each column. pandas and xarray columns keep their index."""
    if is_xarray(data) and data.ndim == 2:
        time_dims = [dim for dim in data.dims if dim == "time" or data[dim].dtype.kind in "mM"]
        data = data.transpose(*time_dims, ...).to_pandas()
    if hasattr(data, "items"):
        return list(data.items())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return list(enumerate(data.T))
    table = nw.from_native(data, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if isinstance(table, nw.DataFrame):
        return [(column.name, column.to_native()) for column in table.iter_columns()]
    shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
    raise TypeError(
        "data must be a DataFrame, a table, a 2-D array or a mapping of names to series, "
        f"not {type(data).__name__}{shape}"
    )
