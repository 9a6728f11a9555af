"""The manifest of the telecom pack."""

from shophand.packs import Pack

PACK = Pack()
