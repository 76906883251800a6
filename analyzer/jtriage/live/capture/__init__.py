"""The hook that `run` places in the program's own Python: 3.7 or later, and the standard library only.

There it is loaded under another name by `startup/sitecustomize.py`, so its imports are relative.
"""
