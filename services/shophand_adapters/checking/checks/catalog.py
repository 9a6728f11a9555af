"""Products, and the shop's other public facts."""

import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise

from shophand.backend.catalog import (
    Catalog,
    Product,
    ProductId,
    ProductIds,
    Reviews,
    SearchQuery,
    Substitutes,
)
from shophand.backend.contract import Nothing
from shophand.backend.policies import Delivery, Destination, Policies, PolicyQuery
from shophand.backend.promotions import Promotions
from shophand.clock import now
from shophand_adapters.checking.check import Skipped, check, expect
from shophand_adapters.checking.probe import NONSENSE, SAMPLE_SIZE, UNKNOWN_ID, Probe

_MARKUP = re.compile(r"</(p|div|span|li|ul|b|strong|h\d)>|<br\s*/?>", re.IGNORECASE)
_AWKWARD = ('it\'s "50%" (off) \\ [*', "ёлка 靴 👟")


def _prices(product: Product) -> list[Decimal]:
    return [variant.price.amount for variant in product.variants]


async def _filtered(probe: Probe, **filters: object) -> list[Product]:
    """For filters that some product is known to meet."""
    query = SearchQuery.model_validate({"query": probe.query, "limit": SAMPLE_SIZE, **filters})
    found = await probe.unless_refused(Catalog.search, query, codes=("unsupported_filter",))
    if found is None:
        raise Skipped(f"It says that it cannot apply {' or '.join(filters)}.")
    expect(found.products, f"With {' and '.join(filters)} it found nothing, though a product fits.")
    return found.products


@check(Catalog)
async def a_search_finds_products_up_to_its_limit(probe: Probe) -> None:
    """Let an empty query browse, and return at most `limit` products. If your search needs words, give this
    command some with --query."""
    found = await probe.call(Catalog.search, SearchQuery(query=probe.query, limit=1))
    expect(len(found.products) == 1, f"With limit 1 it returned {len(found.products)} products.")


@check(Catalog)
async def a_variant_id_names_one_thing(probe: Probe) -> None:
    """Return each product once, and give each variant an id that no other has. A SKU is often not one."""
    ids = Counter(variant.id for product in await probe.products() for variant in product.variants)
    ((commonest, times),) = ids.most_common(1)
    expect(times == 1, f"Variant {commonest} came {times} times in one page.")


@check(Catalog)
async def what_is_offered_has_a_price_in_one_currency(probe: Probe) -> None:
    """Leave out variants without a price, use one currency, and give `compare_at` only above the price."""
    variants = [variant for product in await probe.products() for variant in product.variants]
    currencies = {money.currency for it in variants for money in (it.price, it.compare_at) if money}
    expect(len(currencies) == 1, f"One page has prices in {' and '.join(sorted(currencies))}.")
    for it in variants:
        expect(it.price.amount > 0, f"Variant {it.id} costs {it.price}.")
        expect(
            not it.compare_at or it.compare_at > it.price,
            f"Variant {it.id} was {it.compare_at}, now {it.price}.",
        )


@check(Catalog, advisory=True)
async def descriptions_are_plain_text(probe: Probe) -> None:
    """Strip the HTML. Shophand shows it as text, and you pay for its tokens."""
    for product in await probe.products():
        expect(not _MARKUP.search(product.description), f"The description of product {product.id} is HTML.")


@check(Catalog)
async def a_product_is_found_by_its_title(probe: Probe) -> None:
    """Match the words of `query` against titles, best first."""
    product = (await probe.products())[0]
    found = await probe.call(Catalog.search, SearchQuery(query=product.title, limit=50))
    expect(
        product.id in {it.id for it in found.products},
        f"{product.title!r} did not find product {product.id}.",
    )


@check(Catalog)
async def nonsense_is_not_passed_off_as_a_match(probe: Probe) -> None:
    """When nothing matches, return no products, or set `partial` on the nearest ones."""
    await probe.products()
    found = await probe.call(Catalog.search, SearchQuery(query=NONSENSE))
    expect(found.partial or not found.products, f"{NONSENSE!r} found {len(found.products)} products.")


@check(Catalog)
async def a_query_is_only_text(probe: Probe) -> None:
    """Escape the query before it goes into SQL, a pattern or a search syntax, and read it as UTF-8."""
    await probe.products()
    for text in _AWKWARD:
        await probe.call(Catalog.search, SearchQuery(query=text))


@check(Catalog)
async def an_unknown_filter_is_refused_and_never_dropped(probe: Probe) -> None:
    """Refuse with `unknown_filter`, listing real values, or with `unsupported_filter` if you cannot filter so."""
    await probe.products()
    for name, value in (("category", NONSENSE), ("brand", NONSENSE), ("options", {NONSENSE: NONSENSE})):
        query = SearchQuery.model_validate({"query": probe.query, name: value})
        what = f"a search whose {name} does not exist"
        await probe.must_refuse(Catalog.search, query, None, what, "unknown_filter", "unsupported_filter")


@check(Catalog)
async def price_filters_hold(probe: Probe) -> None:
    """Apply `min_price` and `max_price` (major units, as the shopper pays, both ends included), or refuse
    with `unsupported_filter`."""
    prices = [price for product in await probe.products() for price in _prices(product)]
    low, high = min(prices), max(prices)
    for it in await _filtered(probe, max_price=low):
        expect(min(_prices(it)) <= low, f"With max_price {low}, product {it.id} costs {min(_prices(it))}.")
    for it in await _filtered(probe, min_price=high):
        expect(max(_prices(it)) >= high, f"With min_price {high}, product {it.id} costs {max(_prices(it))}.")


@check(Catalog)
async def the_stock_filter_holds(probe: Probe) -> None:
    """With `in_stock`, leave out what is sold out, or refuse with `unsupported_filter`."""
    await probe.on_sale()
    for it in await _filtered(probe, in_stock=True):
        buyable = any(variant.availability != "out_of_stock" for variant in it.variants)
        expect(buyable, f"With in_stock, product {it.id} came back sold out.")


@check(Catalog)
async def cheapest_first_is_in_order(probe: Probe) -> None:
    """Apply `sort`, or refuse with `unsupported_filter`."""
    await probe.products()
    for first, second in pairwise(await _filtered(probe, sort="price_low")):
        in_order = min(_prices(first)) <= max(_prices(second))
        expect(in_order, f"Product {first.id} came before the cheaper {second.id}.")


@check(Catalog)
async def the_next_page_has_other_products(probe: Probe) -> None:
    """Skip `offset` products, in an order that is the same from call to call."""
    if len(await probe.products()) < 2:
        raise Skipped("It needs two products.")
    first, second = [
        [it.id for it in (await probe.call(Catalog.search, query)).products]
        for query in (SearchQuery(query=probe.query, limit=1, offset=offset) for offset in (0, 1))
    ]
    expect(second and first != second, f"Offset 0 gave {first}, and offset 1 gave {second}.")


@check(Catalog)
async def get_keeps_the_order_asked_and_leaves_out_unknown_ids(probe: Probe) -> None:
    """Take the ids that search gives. Return their products in the order asked, and skip an unknown id."""
    wanted = [product.id for product in (await probe.products())[:3]]
    for ids in (wanted, wanted[::-1]):
        found = await probe.call(Catalog.get, ProductIds(ids=[UNKNOWN_ID, *ids]))
        given = [product.id for product in found.products]
        expect(given == ids, f"Asked for {[UNKNOWN_ID, *ids]}, it returned {given}.")


@check(Catalog)
async def search_and_get_agree(probe: Probe) -> None:
    """Use the same variant ids, and the same price (with or without tax, in major units), in both."""
    listed = (await probe.products())[0]
    found = await probe.call(Catalog.get, ProductIds(ids=[listed.id]))
    prices = {variant.id: variant.price for product in found.products for variant in product.variants}
    for it in listed.variants:
        expect(
            prices.get(it.id) == it.price,
            f"Variant {it.id}: {it.price} in search, {prices.get(it.id)} in get.",
        )


@check(Reviews)
async def reviews_keep_to_their_limit(probe: Probe) -> None:
    """Return at most `limit` reviews, and count all of them in `total`."""
    page = await probe.call(Reviews.read, ProductId(id=(await probe.products())[0].id, limit=1))
    expect(
        len(page.reviews) <= min(1, page.total),
        f"It returned {len(page.reviews)} of {page.total}, with limit 1.",
    )


@check(Substitutes)
async def a_substitute_is_another_product_that_can_be_bought(probe: Probe) -> None:
    """Leave out the product itself and whatever is sold out."""
    product = (await probe.products())[0]
    for other in (await probe.call(Substitutes.find, ProductId(id=product.id))).products:
        buyable = any(variant.availability != "out_of_stock" for variant in other.variants)
        expect(other.id != product.id and buyable, f"It offered product {other.id} in place of {product.id}.")


@check(Policies)
async def a_policy_search_answers(probe: Probe) -> None:
    """Return the passages that match, or an empty list with the `topics` that you have."""
    found = await probe.call(Policies.search, PolicyQuery(query="returns"))
    expect(all(policy.text.strip() for policy in found.policies), "A policy came back with no text.")


@check(Delivery)
async def delivery_options_make_sense(probe: Probe) -> None:
    """Give prices of zero or more, and an `earliest` that is not after `latest`."""
    found = await probe.unless_refused(Delivery.options, Destination())
    if found is None:
        raise Skipped("It gives no options for an empty cart.")
    for it in found.options:
        in_order = not (it.earliest and it.latest) or it.earliest <= it.latest
        expect(
            it.price.amount >= 0 and in_order, f"{it.name} costs {it.price}, {it.earliest} to {it.latest}."
        )


@check(Promotions)
async def only_running_offers_are_shown(probe: Probe) -> None:
    """Leave promotions that have ended out of `current`."""
    asked = now()
    for offer in (await probe.call(Promotions.current, Nothing())).offers:
        expect(offer.ends >= asked, f"{offer.name} ended at {offer.ends}.")
