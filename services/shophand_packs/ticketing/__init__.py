"""The manifest of the ticketing pack."""

from shophand.packs import Pack

PACK = Pack()
