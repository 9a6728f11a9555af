"""The `shophand` command; the only place that wires services together."""
