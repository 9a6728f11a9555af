"""Hands a file's product over to the built-in shop."""

from pydantic import ValidationError

from shophand.errors import explain
from shophand_adapters.builtin.products import MAX_DESCRIPTION, Listing, ListingVariant
from shophand_adapters.imports.entries import Entry, Offer, Reading
from shophand_adapters.imports.report import Item, Report


def to_listing(entry: Entry, reading: Reading, report: Report) -> Listing | None:
    """Counts the product in the report. None, with its rows skipped, if the shop cannot hold it."""
    try:
        listing = Listing(
            handle=entry.key,
            title=entry.title,
            status="active" if entry.active else "draft",
            description=entry.description[:MAX_DESCRIPTION],
            brand=entry.brand or None,
            category=entry.category or None,
            tags=entry.tags,
            attributes=entry.attributes,
            image=entry.image,
            url=entry.url,
            variants=[_variant(offer) for offer in entry.offers],
        )
    except ValidationError as error:
        for offer in entry.offers:
            reading.skip(offer.row, f"its product is past a limit ({explain(error)})")
        if not entry.offers:
            report.skipped.add(entry.line, f"it is past a limit ({explain(error)})")
        return None
    if len(entry.description) > MAX_DESCRIPTION:
        reading.warn(entry.line, f"the description is cut to {MAX_DESCRIPTION:,} characters")
    report.products += 1
    for offer, variant in zip(entry.offers, listing.variants, strict=True):
        price = variant.price_at(reading.now)
        former = variant.price_above(price)
        item = Item(
            line=offer.row.line,
            title=listing.title,
            options=variant.options,
            sku=variant.sku,
            price=str(price.amount),
            compare_at=str(former.amount) if former else None,
            sale=None,
            currency=report.currency,
            stock=variant.stock,
            availability=variant.availability,
            purchasable=entry.active and variant.offered,
        )
        if sale := variant.sale:
            item["sale"] = sale.model_dump(mode="json") | {"price": str(sale.price.amount)}
        report.add(item)
    return listing


def _variant(offer: Offer) -> ListingVariant:
    return ListingVariant(
        sku=offer.sku or None,
        options=offer.options,
        price=offer.price.amount,
        compare_at=offer.price.compare_at,
        sale=offer.price.sale,
        stock=offer.stock.figure,
        in_stock=offer.stock.in_stock,
        backorder=offer.stock.backorder,
        enabled=offer.active,
    )
