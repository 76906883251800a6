"""Runs the porting table's snippets in real PyTorch and real Jittor."""
