"""What the model says reaches the shop and the screen only through the gates."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from shophand_evals.checker.evidence import Evidence, amount, invariant


@invariant
def bad_call_reaches_nothing(evidence: Evidence) -> Iterator[str]:
    """A write carries the id of the model's call, as its idempotency key or as its `call`."""
    events = evidence.events
    for request in (*events.direct_writes.values(), *events.change_requests):
        if fault := evidence.doomed.get(request.get("idempotency_key") or request.get("call", "")):
            what = request.get("operation") or request["type"]
            yield f"a call with {fault} reached {what} from {request['conversation']}"


@invariant
def cards_show_the_shops_prices(evidence: Evidence) -> Iterator[str]:
    """A price must be one that the product has had, or under a promotion a lower one."""
    promoted = {id_ for deal in evidence.shop.versions("shop_promotions") for id_, _ in deal["items"]}
    prices: defaultdict[str, set[Decimal]] = defaultdict(set)
    ceilings: defaultdict[str, Decimal] = defaultdict(Decimal)
    for product in evidence.shop.versions("shop_products"):
        for variant in product["variants"]:
            prices[product["title"]].add(price := amount(variant["price"]))
            if variant["id"] in promoted:
                ceilings[product["title"]] = max(ceilings[product["title"]], price)
    for _, card in evidence.cards():
        for tile in card["products"] if card["kind"] in ("products", "comparison") else ():
            for price in (amount(it["price"]) for it in (tile, *tile["variants"])):
                if price not in prices[tile["title"]] and not 0 < price < ceilings[tile["title"]]:
                    yield f"{tile['title']!r} was shown at {price}"
