"""Answers a failure from what `run` captured inside the program."""
