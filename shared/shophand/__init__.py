"""What the Shophand services agree on: events, bus, store, money, settings and the backend contract."""
