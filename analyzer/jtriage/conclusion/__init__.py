"""Weighs candidates, labels, neighbours and reruns, and words the findings."""
