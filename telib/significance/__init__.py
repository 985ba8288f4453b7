"""Significance tests of transfer entropy."""

from ._api import scan_lags, surrogate_test
from ._result import Significance

__all__ = ["Significance", "scan_lags", "surrogate_test"]
