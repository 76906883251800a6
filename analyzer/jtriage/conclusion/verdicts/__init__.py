"""Turns what the engine found into a verdict that claims no more than was run."""
