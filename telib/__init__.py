"""Discrete transfer entropy: estimation, significance tests and sample-size planning."""

from importlib import import_module
from types import ModuleType

from . import exact, models
from ._core.parallel import repeat
from .measures import (
    entropy,
    lag_profile,
    local_transfer_entropy,
    mutual_information,
    rate_of_change,
    transfer_entropy,
)
from .network import Link, Network, network
from .power import PowerCurve, power_curve
from .significance import Significance, scan_lags, surrogate_test
from .symbols import combine_symbols, ordinal_patterns, quantile_bins, uniform_bins
lazy from .plotting import plot_lag_profile, plot_network

__version__ = "0.4.0"
__all__ = [
    "Link",
    "Network",
    "PowerCurve",
    "Significance",
    "combine_symbols",
    "entropy",
    "exact",
    "lag_profile",
    "local_transfer_entropy",
    "models",
    "mutual_information",
    "network",
    "ordinal_patterns",
    "plot_lag_profile",
    "plot_network",
    "power_curve",
    "quantile_bins",
    "rate_of_change",
    "repeat",
    "scan_lags",
    "surrogate_test",
    "transfer_entropy",
    "uniform_bins",
]


def __getattr__(name: str) -> ModuleType:
    """Import ``telib.io`` on first access, because it requires pandas."""
    if name != "io":
        raise AttributeError(f"module 'telib' has no attribute {name!r}")
    return import_module(".io", __name__)
