"""Finds PyTorch habits and missing names in a project, without running or importing any of it."""
