"""Speed and memory, measured on an installed wheel. Run `python -m benchmarks --help`."""
