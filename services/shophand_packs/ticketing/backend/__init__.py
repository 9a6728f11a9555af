"""The built-in box office."""
