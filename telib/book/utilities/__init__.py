"""Utilities for all notebooks: parameter validation, repeated runs, verdicts and figures."""
