"""Reads the demo's products, which are written compactly: the variants are every mix of the options."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from shophand.backend.catalog import Review
from shophand.clock import now
from shophand.money import Money
from shophand_adapters.builtin.products import Listing, ListingVariant

CURRENCY = "USD"


def read_listings(path: Path) -> Iterator[Listing]:
    entries = yaml.load(path.read_text(encoding="utf-8"), Loader=yaml.CSafeLoader)
    for number, (handle, entry) in enumerate(entries.items(), start=101):
        variants = list(_variants(f"SH-{number}", entry))
        reviews = [
            Review(
                rating=stars,
                title=title,
                text=text,
                written=now().date() - timedelta(days=age),
                verified=True,
            )
            for stars, age, title, text in entry.pop("reviews", [])
        ]
        image = f"/shop/images/{entry.pop('icon')}.svg"
        yield Listing(handle=handle, image=image, variants=variants, reviews=reviews, **entry)


def _variants(sku: str, entry: dict[str, Any]) -> Iterator[ListingVariant]:
    """Takes the variants' keys out of `entry`. A list has one value for each variant, in order."""
    options = entry.pop("options", {})
    given = {
        key: entry.pop(key) for key in ("price", "compare_at", "cost", "stock", "backorder") if key in entry
    }
    for position, values in enumerate(product(*options.values())):
        fields = {key: value[position] if isinstance(value, list) else value for key, value in given.items()}
        for key in fields.keys() & {"price", "compare_at", "cost"}:
            fields[key] = Money.of(str(fields[key]), CURRENCY)
        chosen = dict(zip(options, map(str, values), strict=True))
        yield ListingVariant(sku=f"{sku}-{position + 1}" if options else sku, options=chosen, **fields)
