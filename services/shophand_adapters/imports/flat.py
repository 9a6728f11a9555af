"""Products from files in which every row is a whole variant: feeds and plain sheets."""

from itertools import takewhile

from shophand_adapters.imports import values
from shophand_adapters.imports.entries import Entry, Offer, Reading, first_of, key_of, listed, text
from shophand_adapters.imports.rows import Row

TRAITS = {
    "color": "Color",
    "size": "Size",
    "material": "Material",
    "pattern": "Pattern",
    "variant": "Variant",
}


def code_of(row: Row) -> str:
    """The row's id or SKU, unless a spreadsheet has rounded it."""
    codes = (values.code(row.cells.get(name, "")) for name in ("id", "sku"))
    return next((code for code in codes if code and not values.is_rounded(code)), "")


def flat_entry(key: str, rows: list[Row], reading: Reading) -> Entry | None:
    """One product with a variant for each row. None if no row could be read."""
    offers, kept = [], []
    for row in rows:
        with reading.row(row):
            price, compare_at = reading.price(row)
            options = {name: text(row, field) for field, name in TRAITS.items() if field in row.cells}
            sku = reading.code(row)
            own = f"{code_of(row)}\n{sku}\n{key_of(options)}"
            stock = reading.stock(row)
            active = reading.is_on(row, "status")
            offers.append(Offer(row.line, own, sku, options, price, compare_at, stock, active))
            kept.append(row)
    if not kept:
        return None
    titles = {id(offer): text(row, "title") for offer, row in zip(offers, kept, strict=True)}
    offers = reading.distinct(offers)
    own_titles = [titles[id(offer)] for offer in offers]
    if len({key_of(offer.options) for offer in offers}) < len(offers):
        # A shopper must be able to tell the variants apart.
        by_title = len(set(own_titles)) == len(offers)
        for offer, title in zip(offers, own_titles, strict=True):
            offer.options["Variant"] = title if by_title else " ".join(dict.fromkeys(offer.key.split()))
    return Entry(
        line=kept[0].line,
        key=key,
        title=text(kept[0], "group_title") or _shared_title(own_titles),
        active=True,
        offers=offers,
        description=values.prose(first_of(kept, "description")),
        brand=values.line_of(first_of(kept, "brand")),
        category=values.line_of(
            first_of(kept, "category") or first_of(kept, "taxonomy").lstrip("0123456789 -")
        ),
        tags=listed(first_of(kept, "tags")),
        attributes={"Condition": text(kept[0], "condition")} if "condition" in kept[0].cells else {},
        image=first_of(kept, "image"),
        url=first_of(kept, "url"),
    )


def _shared_title(titles: list[str]) -> str:
    """The words that the titles all start with. If they share little, the first title."""
    if len(set(titles)) == 1:
        return titles[0]
    places = zip(*(title.split() for title in titles), strict=False)
    alike = takewhile(lambda words: len(set(words)) == 1, places)
    shared = " ".join(words[0] for words in alike).rstrip(" -–—/|,:(")
    return shared if 2 * len(shared) >= min(map(len, titles)) else titles[0]
