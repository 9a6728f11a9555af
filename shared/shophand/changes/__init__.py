"""Staged changes: what one is, the kinds there are, their limits, and how to read and decide on them."""
