"""The kinds of change that ship with Shophand. Each public `Kind` in a module here is found by itself."""
