"""Hands a file's product over to the built-in shop."""

from decimal import Decimal
from functools import lru_cache

from pydantic import ValidationError

from shophand.errors import explain
from shophand.money import Money
from shophand_adapters.builtin.products import MAX_DESCRIPTION, Listing, ListingVariant
from shophand_adapters.imports.entries import Entry, Offer
from shophand_adapters.imports.report import Item, Report


def to_listing(entry: Entry, report: Report) -> Listing | None:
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
            variants=[_variant(offer, report.currency) for offer in entry.offers],
        )
    except ValidationError as error:
        for line in {entry.line, *(offer.row.line for offer in entry.offers)}:
            report.skipped.add(line, f"its product is past a limit ({explain(error)})")
        return None
    if len(entry.description) > MAX_DESCRIPTION:
        report.warnings.add(entry.line, f"the description is cut to {MAX_DESCRIPTION:,} characters")
    report.products += 1
    for offer, variant in zip(entry.offers, listing.variants, strict=True):
        item = Item(
            line=offer.row.line,
            title=listing.title,
            options=variant.options,
            sku=variant.sku,
            price=str(variant.price.amount),
            compare_at=str(variant.compare_at.amount) if variant.compare_at else None,
            currency=report.currency,
            stock=variant.stock,
            availability=variant.availability,
            purchasable=entry.active and variant.offered,
        )
        report.add(item)
    return listing


@lru_cache(maxsize=4096)
def _money(amount: Decimal, currency: str) -> Money:
    return Money.of(amount, currency)


def _variant(offer: Offer, currency: str) -> ListingVariant:
    return ListingVariant(
        sku=offer.sku or None,
        options=offer.options,
        price=_money(offer.price, currency),
        compare_at=_money(offer.compare_at, currency) if offer.compare_at else None,
        stock=offer.stock.figure,
        in_stock=offer.stock.in_stock,
        backorder=offer.stock.backorder,
        enabled=offer.active,
    )
