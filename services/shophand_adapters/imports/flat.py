"""Products from files in which every row is a whole variant: feeds and plain sheets."""

import re
from itertools import takewhile

from shophand_adapters.imports import values
from shophand_adapters.imports.entries import Entry, Offer, Reading, key_of, listed, text
from shophand_adapters.imports.rows import Row

TRAITS = {
    "color": "Color",
    "size": "Size",
    "material": "Material",
    "pattern": "Pattern",
    "variant": "Variant",
}
_TAXONOMY_ID = re.compile(r"^\d+(?: - |$)")


def code_of(row: Row) -> str:
    """The row's id or SKU, unless a spreadsheet has rounded it."""
    for name in ("id", "sku"):
        if name in row.cells and not values.is_rounded(code := values.code(row.cells[name])):
            return code
    return ""


def flat_entry(key: str, rows: list[Row], reading: Reading) -> Entry | None:
    """One product with a variant for each row. None if no row could be read."""
    offers = reading.offers(rows, lambda row: _offer(row, reading))
    if not offers:
        return None
    head = offers[0].row
    if len(offers) > 1:
        # Where the first row is silent, a later one speaks for the product.
        head = Row(
            head.line, {name: cell for offer in offers[::-1] for name, cell in offer.row.cells.items()}
        )
        titles = [text(offer.row, "title") for offer in offers]
        head.cells.setdefault("group_title", _shared_title(titles))
        _tell_apart(offers, titles)
    cells = head.cells
    return Entry(
        line=head.line,
        key=key,
        title=text(head, "group_title") or text(head, "title"),
        active=True,
        offers=offers,
        description=values.prose(cells.get("description", "")),
        brand=text(head, "brand"),
        category=text(head, "category") or _TAXONOMY_ID.sub("", text(head, "taxonomy")),
        tags=listed(cells["tags"]) if "tags" in cells else [],
        attributes={"Condition": text(head, "condition")} if "condition" in cells else {},
        image=cells.get("image", ""),
        url=cells.get("url", ""),
    )


def _offer(row: Row, reading: Reading) -> Offer:
    price = reading.price(row)
    options = {name: text(row, field) for field, name in TRAITS.items() if field in row.cells}
    sku = reading.code(row)
    key = f"{row.cells.get('id', '')}\n{sku}\n{key_of(options)}"
    return Offer(row, key, sku, options, price, reading.stock(row), reading.is_on(row, "status"))


def _tell_apart(offers: list[Offer], titles: list[str]) -> None:
    """A shopper chooses a variant by its options, so no two may have the same."""
    if len({key_of(offer.options) for offer in offers}) < len(offers):
        by_title = len(set(titles)) == len(offers)
        for offer, title in zip(offers, titles, strict=True):
            offer.options["Variant"] = title if by_title else offer.sku or code_of(offer.row)


def _shared_title(titles: list[str]) -> str:
    """The words that the titles all start with. If they share little, the first title."""
    if len(set(titles)) == 1:
        return titles[0]
    places = zip(*(title.split() for title in titles), strict=False)
    alike = takewhile(lambda words: len(set(words)) == 1, places)
    shared = " ".join(words[0] for words in alike).rstrip(" -–—/|,:(")
    return shared if 2 * len(shared) >= min(map(len, titles)) else titles[0]
