"""Keeps a file's rows on disk, so that memory stays flat however far apart a product's rows are."""

import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from shophand.errors import SetupError
from shophand_adapters.imports import limits
from shophand_adapters.imports.rows import Row, shown

_BATCH_BYTES = 50_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -8192;
PRAGMA temp_store = FILE;
CREATE TABLE texts (id INTEGER PRIMARY KEY, page BLOB);
CREATE TABLE rows (id INTEGER PRIMARY KEY, key TEXT, line INTEGER, cells BLOB);
CREATE TABLE aliases (alias TEXT PRIMARY KEY, key TEXT) WITHOUT ROWID;
CREATE INDEX aliases_by_key ON aliases (key);
CREATE TABLE remarks (kind TEXT, line INTEGER, reason TEXT);
CREATE TABLE skipped (name TEXT, cells BLOB);
CREATE INDEX skipped_by_name ON skipped (name);
CREATE TABLE items (json BLOB);
"""


def open_scratch() -> sqlite3.Connection:
    """A database in the system's temporary folder. It has no name there, so not even a crash leaves it."""
    scratch = sqlite3.connect("", check_same_thread=False)
    scratch.executescript(_SCHEMA)
    return scratch


def keep(scratch: sqlite3.Connection, row: Row, keys: Sequence[str]) -> None:
    key, *aliases = keys
    scratch.execute("INSERT INTO rows VALUES (NULL, ?, ?, ?)", (key, row.line, pickle.dumps(row.cells)))
    for alias in aliases:
        scratch.execute("INSERT OR IGNORE INTO aliases VALUES (?, ?)", (alias, key))


def groups(scratch: sqlite3.Connection) -> Iterator[list[tuple[str, list[Row]]]]:
    """The rows of each key, in the order in which the keys first appear, some hundreds at a time."""
    scratch.execute(
        "UPDATE rows SET key = (SELECT key FROM aliases WHERE alias = rows.key) "
        "WHERE key IN (SELECT alias FROM aliases)"
    )
    scratch.execute("CREATE INDEX rows_by_key ON rows (key)")
    scratch.execute("CREATE TABLE keys AS SELECT key FROM rows GROUP BY key ORDER BY min(id)")
    ordered = scratch.execute(
        "SELECT keys.key, line, cells FROM keys CROSS JOIN rows USING (key) ORDER BY keys.rowid, rows.id"
    )
    batch, held = [], 0
    for key, group in groupby(ordered, itemgetter(0)):
        rows, size = [], 0
        for _, line, cells in group:
            rows.append(Row(line, pickle.loads(cells)))
            size += len(cells)
            if len(rows) > limits.PRODUCT_ROWS or size > limits.PRODUCT_SIZE:
                raise SetupError(
                    f"Line {line}: the product {shown(key)} is past the limit of {limits.PRODUCT_ROWS:,} "
                    f"rows or {limits.PRODUCT_SIZE:,} bytes."
                )
        batch.append((key, rows))
        if (held := held + size) >= _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    yield batch
