"""Modules that only the notebooks use. They need ``telib[book]``, and are not public API."""
