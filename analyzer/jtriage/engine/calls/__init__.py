"""Turns a call as a program writes it into an op, and runs that.

In arguments and results a Var is an `Operand`, and anything else is the Python value itself.
"""
