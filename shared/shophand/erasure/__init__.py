"""Erasing a person from every service. A service takes part by calling `join` as it starts."""

from shophand.erasure.joining import Erasure, join
from shophand.erasure.tombstones import pseudonym

__all__ = ["Erasure", "join", "pseudonym"]
