"""The manifest of the travel pack."""

from shophand.packs import Pack

PACK = Pack()
