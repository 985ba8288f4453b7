"""Helpers for our own studies of the Ising lattice."""
