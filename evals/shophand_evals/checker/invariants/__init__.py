"""The rules. Each public `Invariant` or `Direct` in a module here is found by itself."""
