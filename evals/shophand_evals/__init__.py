"""Evals, the stand-in model and benchmarks."""
