"""What an import found."""

import sqlite3
import weakref
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import orjson


class Remark(NamedTuple):
    line: int
    reason: str


class Item(TypedDict):
    """A variant. The amounts are decimal strings."""

    line: int
    title: str
    options: dict[str, str]
    sku: str | None
    price: str
    compare_at: str | None
    sale: dict[str, str | None] | None
    """The `price`, `starts` and `ends` of a sale that has yet to start or to end."""
    currency: str
    stock: int | None
    availability: str
    purchasable: bool


class Remarks:
    """Lines of the file and what was wrong with each, in the file's order. They are kept on disk."""

    def __init__(self, scratch: sqlite3.Connection, kind: str) -> None:
        self._scratch = scratch
        self._kind = kind
        self._count = 0

    def add(self, line: int, reason: str) -> None:
        self._scratch.execute("INSERT INTO remarks VALUES (?, ?, ?)", (self._kind, line, reason))
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Remark]:
        query = "SELECT line, reason FROM remarks WHERE kind = ? ORDER BY line, rowid"
        return map(Remark._make, self._scratch.execute(query, (self._kind,)))


class Report:
    """Its lists are read from a temporary file, which lasts as long as the report does."""

    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        weakref.finalize(self, scratch.close)
        self.format = ""
        self.encoding: str | None = None
        self.currency = ""
        self.unused_columns: list[str] = []
        self.products = 0
        """All of them, drafts too."""
        self.variants = 0
        self.purchasable = 0
        """Variants that are published and priced above zero, whatever their stock."""
        self.kept = 0
        """Variants of the old catalog that stay as they were, because their rows were skipped."""
        self.skipped = Remarks(scratch, "skipped")
        """Rows that were left out."""
        self.warnings = Remarks(scratch, "warning")
        """Rows that were imported, with something that the shop should know."""

    def add(self, item: Item) -> None:
        self._scratch.execute("INSERT INTO items VALUES (?)", (orjson.dumps(item),))
        self.variants += 1
        self.purchasable += item["purchasable"]

    def items(self) -> Iterator[Item]:
        for (item,) in self._scratch.execute("SELECT json FROM items"):
            yield orjson.loads(item)

    def __str__(self) -> str:
        return (
            f"{self.format}, in {self.currency}: {_counted(self.products, 'product')}, "
            f"{_counted(self.variants, 'variant')}, {self.purchasable:,} purchasable, "
            f"{_counted(len(self.skipped), 'row')} skipped"
        ) + (f", {_counted(self.kept, 'earlier variant')} kept" if self.kept else "")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
