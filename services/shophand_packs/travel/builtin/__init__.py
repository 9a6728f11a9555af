"""Travel on the built-in shop: hotels and daily flights, in MongoDB. It takes no money."""
