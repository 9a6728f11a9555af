"""The public API: typed, versioned events and the topics that carry them."""
