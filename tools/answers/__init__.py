"""Runs the trials of the short answers on real Jittor and PyTorch."""
