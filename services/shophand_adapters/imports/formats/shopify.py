"""Shopify's product CSV, under its old and new column names."""

from collections.abc import Iterator

from shophand_adapters.imports import values
from shophand_adapters.imports.columns import Format
from shophand_adapters.imports.entries import Entry, Offer, Reading, Stock, first_of, key_of, listed, text
from shophand_adapters.imports.rows import BadRow, Row, shown

_OPTIONS = ("1", "2", "3")
_VARIANT_FIELDS = {"price", "sku", *(f"value{number}" for number in _OPTIONS)}


def _keys(row: Row) -> list[str]:
    handle = values.code(text(row, "handle"))
    if not handle and values.is_total(text(row, "title")):
        raise BadRow("it is a total, not a product")
    # Shopify makes a missing handle from the title.
    if handle or ("title" in row.cells and "price" in row.cells):
        return [(handle or text(row, "title").replace(" ", "-")).lower()]
    raise BadRow("it has no handle")


def _build(handle: str, rows: list[Row], reading: Reading) -> Iterator[Entry]:
    head = next((row for row in rows if "title" in row.cells), None)
    if head is None:
        for row in rows:
            reading.skip(row, f"no row of the handle {shown(handle)} has a title")
        return
    names = {number: values.line_of(first_of([head, *rows], f"option{number}")) for number in _OPTIONS}
    # The other rows only add an image.
    variants = [row for row in rows if row is head or not _VARIANT_FIELDS.isdisjoint(row.cells)]
    yield Entry(
        line=head.line,
        key=handle,
        title=text(head, "title"),
        active=reading.is_on(head, "status", "published"),
        offers=reading.offers(variants, lambda row: _offer(row, names, reading)),
        description=values.prose(head.cells.get("description", "")),
        brand=text(head, "brand"),
        category=text(head, "type") or text(head, "category"),
        tags=listed(head.cells.get("tags", "")),
        image=first_of(rows, "image") or first_of(rows, "variant_image"),
    )


def _offer(row: Row, names: dict[str, str], reading: Reading) -> Offer:
    price = reading.price(row)
    options = {
        name or f"Option {number}": value
        for number, name in names.items()
        if (value := text(row, "value" + number)) and value.lower() != "default title"
    }
    stock = reading.stock(row, backorders=bool(values.switch(row.cells.get("policy", ""))))
    if not stock.figure and "tracker" in reading.fields and "tracker" not in row.cells:
        # Shopify exports 0 for stock that it does not track, and goes on selling.
        stock = Stock()
    sku = reading.code(row)
    return Offer(row, f"{sku}\n{key_of(options)}", sku, options, price, stock)


SHOPIFY = Format(
    name="Shopify CSV",
    rank=1,
    columns={
        "handle": "Handle|URL handle",
        "title": "Title",
        "description": "Body (HTML)|Description|Body",
        "brand": "Vendor",
        "type": "Type|Custom Product Type|Product Type",
        "category": "Product Category|Standardized Product Type|Standard Product Type",
        "tags": "Tags",
        "published": "Published|Published on online store",
        "status": "Status",
        "option#": "Option# Name",
        "value#": "Option# Value",
        "sku": "Variant SKU|SKU",
        "price": "Variant Price|Price",
        "compare_at": "Variant Compare At Price|Compare-at price",
        "currency": "Currency",
        "stock": "Variant Inventory Qty|Inventory quantity|Variant Inventory Quantity",
        "tracker": "Variant Inventory Tracker|Inventory tracker",
        "policy": "Variant Inventory Policy|Continue selling when out of stock|Inventory policy",
        "image": "Image Src|Product image URL",
        "variant_image": "Variant Image|Variant image URL",
    },
    fits=lambda fields: {"title", "price"} <= fields and bool({"handle", "value1"} & fields),
    keys=_keys,
    build=_build,
)
