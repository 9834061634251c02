"""Measurements and whole-corpus checks. Run one from the repository's root as `python -m benchmarks.NAME`."""
