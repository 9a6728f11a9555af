"""Telecom on the built-in shop: plans, fees and phone lines, in MongoDB. It takes no money."""
