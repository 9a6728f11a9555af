"""A client of the Universal Commerce Protocol: catalog, cart and the hand-off to checkout."""
