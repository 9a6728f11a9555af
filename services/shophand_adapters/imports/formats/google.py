"""Google Merchant Center feeds: RSS, Atom and tab-separated text."""

from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO

from shophand.errors import SetupError
from shophand_adapters.imports import values
from shophand_adapters.imports.columns import Format
from shophand_adapters.imports.entries import Entry, Reading
from shophand_adapters.imports.flat import code_of, flat_entry
from shophand_adapters.imports.markup import elements
from shophand_adapters.imports.rows import BadRow, Row


def feed_rows(file: BinaryIO, encoding: str | None) -> Iterator[Row]:
    """Only an item's own children count: <g:shipping> holds a <g:price> too."""
    item = None
    for item in elements(file, "item", "entry", encoding=encoding):
        if item.find("{*}post_type") is not None:
            raise SetupError("This is a WordPress export. Export the products from WooCommerce as CSV.")
        cells: dict[str, str] = {}
        for child in item:
            if not (field := _field_of(child.tag)):
                continue
            cell = " ".join(map(str, child.itertext())) if len(child) else child.text or child.get("href", "")
            if cell := cell.strip():
                # Google's own tag wins over the RSS or Atom tag of the same name.
                cells[field] = cell if "google" in child.tag.lower() else cells.get(field, cell)
        yield Row(item.sourceline or 0, cells)  # type: ignore[arg-type]
    if item is None:
        raise SetupError("The XML has no <item> or <entry>, so it is not a Google Merchant feed.")


@lru_cache(maxsize=512)
def _field_of(tag: object) -> str | None:
    found = GOOGLE.field_of(tag.rpartition("}")[2]) if isinstance(tag, str) else None
    return found[1] if found else None


def _keys(row: Row) -> list[str]:
    if "title" not in row.cells:
        raise BadRow("it has no title")
    if not code_of(row):
        raise BadRow("a spreadsheet has rounded its id" if "id" in row.cells else "it has no id")
    row.cells.setdefault("sku", code_of(row))
    group = values.code(row.cells.get("group", ""))
    if values.is_rounded(group):
        raise BadRow("a spreadsheet has rounded its item_group_id")
    return [group or code_of(row)]


def _build(key: str, rows: list[Row], reading: Reading) -> Iterator[Entry]:
    if entry := flat_entry(key, rows, reading):
        yield entry


GOOGLE = Format(
    name="Google Merchant feed",
    rank=3,
    columns={
        "id": "id",
        "sku": "sku",
        "group": "item_group_id",
        "group_title": "item_group_title",
        "title": "title",
        "description": "description|summary",
        "url": "link",
        "image": "image_link",
        "price": "price",
        "sale_price": "sale_price",
        "sale_period": "sale_price_effective_date",
        "currency": "currency",
        "availability": "availability",
        "stock": "quantity|quantity_to_sell_on_facebook|inventory|stock",
        "status": "status",
        "brand": "brand",
        "category": "product_type|category",
        "taxonomy": "google_product_category",
        "condition": "condition",
        "color": "color|colour",
        "size": "size",
        "material": "material",
        "pattern": "pattern",
    },
    fits=lambda fields: (
        {"id", "title", "price"} <= fields
        and bool({"url", "image", "group", "availability", "sale_period"} & fields)
    ),
    keys=_keys,
    build=_build,
)
