"""The contract's rules. Each public `Check` in a module here is found by itself."""
