"""Follows plans to the letter on broken set-ups, and records how they end."""
