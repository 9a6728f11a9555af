"""Answers tool calls from a shop's own systems; the only holder of their credentials."""
