"""Tests a diagnosis: rebuilds the failing op, runs it on the engine, judges, and looks for the fix."""
