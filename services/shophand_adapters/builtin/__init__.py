"""The built-in shop: a whole backend on MongoDB, for a demo or for a catalog file."""
