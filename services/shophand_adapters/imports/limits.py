"""How much an import accepts. Past any of these the whole file is refused."""

FILE_BYTES = 1024**3
"""The file's size, and a workbook's size once unpacked."""
PACKING_RATIO = 200
"""How many times larger than itself a workbook may unpack. Real ones stay under 30."""
ROW_SIZE = 4 * 1024**2
"""Characters in one row of a text file; bytes in one XML item or workbook row."""
PRODUCT_ROWS = 5000
"""Rows that belong to one product."""
PRODUCT_SIZE = 8 * 1024**2
"""Bytes in all the rows of one product."""
HEADER_ROWS = 50
"""The column names must be within this many filled rows of the top."""
COLUMNS = 16384
"""As many as a spreadsheet has."""
