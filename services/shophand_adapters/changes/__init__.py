"""Writes approved changes to the shop's systems, each batch once."""

from shophand_adapters.changes.commands import start

__all__ = ["start"]
