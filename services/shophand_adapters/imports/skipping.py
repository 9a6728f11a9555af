"""Rows that are left out, and the variants of the old catalog that they stand for, which must not be lost."""

import pickle
import sqlite3
from collections.abc import AsyncIterator
from contextlib import suppress

from shophand.store import Document
from shophand_adapters.builtin.office.variants import scan_all
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.shelf import Shelf
from shophand_adapters.imports import limits, values
from shophand_adapters.imports.columns import Format
from shophand_adapters.imports.entries import text
from shophand_adapters.imports.report import Report
from shophand_adapters.imports.rows import BadRow, Row

_NAMES = dict.fromkeys(("id", "handle", "title", "variants.id", "variants.sku", "variants.options"), True)
_LONGEST_OPTION = 1000


class SkippedRows:
    """A row stands for a variant if it has its SKU, or names its product and has all of its options."""

    def __init__(self, scratch: sqlite3.Connection, report: Report) -> None:
        self._scratch = scratch
        self._report = report
        self.format: Format | None = None

    def add(self, row: Row, reason: str) -> None:
        self._report.skipped.add(row.line, reason)
        key = ""
        if self.format:
            with suppress(BadRow):
                key = self.format.keys(row)[0]
        names = [f"key:{key}" if key else f"title:{text(row, 'title')}"]
        if code := values.code(row.cells.get("sku") or row.cells.get("id", "")):
            names.append(f"sku:{code}")
        cells = {text(row, field) for field, cell in row.cells.items() if len(cell) <= _LONGEST_OPTION}
        self._scratch.executemany(
            "INSERT INTO skipped VALUES (?, ?)", [(name, pickle.dumps(cells)) for name in names]
        )

    async def spared(self, old: Shelf) -> AsyncIterator[Listing]:
        """The old listings that skipped rows stand for, each with only those variants."""
        if self._report.skipped:
            async for stored in scan_all(old, {}, _NAMES):
                if wanted := self._variants_in(stored):
                    for listing in (await old.get([stored["id"]])).values():
                        listing.variants = [variant for variant in listing.variants if variant.id in wanted]
                        yield listing

    def _variants_in(self, stored: Document) -> set[str]:
        # Products that share a key are numbered after a line break.
        key = stored["handle"].partition("\n")[0]
        aliases = self._scratch.execute("SELECT alias FROM aliases WHERE key = ?", (key,))
        keys = {key, *(alias for (alias,) in aliases)}
        rows = [row for name in keys for row in self._named(f"key:{name}")] + self._named(
            f"title:{stored['title']}"
        )
        return {
            variant["id"]
            for variant in stored["variants"]
            if any(cells.issuperset(variant["options"].values()) for cells in rows)
            or ("sku" in variant and self._named(f"sku:{variant['sku']}"))
        }

    def _named(self, name: str) -> list[set[str]]:
        found = self._scratch.execute(
            "SELECT cells FROM skipped WHERE name = ? LIMIT ?", (name, limits.PRODUCT_ROWS)
        )
        return [pickle.loads(cells) for (cells,) in found]
