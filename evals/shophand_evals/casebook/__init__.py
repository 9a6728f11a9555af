"""The case format: its models, its loader, its patterns and its names for refs. See docs/evals.md."""
