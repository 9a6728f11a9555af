"""Runs cases on the real services, each trial in a shop of its own."""
