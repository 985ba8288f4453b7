"""Shared code for the chapters that reproduce Abdul Razak and Jensen."""
