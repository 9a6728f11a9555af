"""Benchmarks. Run each with `python -m shophand_evals.bench.NAME`."""
