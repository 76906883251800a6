"""Turns reports, logs and counts into what the templates draw."""
