"""Search, products, the cart, orders and the staff's questions about them."""

import random
from datetime import timedelta

from shophand.backend.cart import Carts
from shophand.backend.catalog import Catalog, ProductIds, SearchQuery
from shophand.backend.contract import Nothing
from shophand.backend.customer import Profile
from shophand.backend.orders import OrderQuery, Orders
from shophand.clock import new_id, now
from shophand_adapters.builtin.order import Order, OrderLine
from shophand_evals.standin import Call, Reply
from tests.adapters.shop import caller
from tests.bench.wide.goods import mugs
from tests.merchant.office import HOME, day, sell
from tests.orders.counter import enrol
from tests.support.agent import ANN, BOSS

LONG_QUERY = (
    "I am after a warm light waterproof wool jacket or blanket of durable quality design, "
    "with a folding steel chair, a compact lamp and a large organic pot for a classic tent"
)
SEARCHES = {
    "two words": {"query": "waterproof jackets"},
    "a word in every product": {"query": "goods"},
    "a long sentence": {"query": LONG_QUERY},
    "Cyrillic": {"query": "тёплые перчатки для рюкзака"},
    "the last page": {"query": "goods", "offset": 1000},
    "a page of shirts": {"query": "shirts"},
}


def showing(query):
    """The model searches, and ends the turn on cards for the first four."""

    def present(prompt):
        found = prompt.results[-1].data["products"][:4]
        picks = [{"ref": it["ref"], "reason": "It fits what you asked for."} for it in found]
        return Reply(
            "These are **the best** that I found.",
            Call("present_products", {"products": picks, "final": True}),
        )

    return Reply(Call("search_products", {"query": query})), present, "Done."


async def measure(site):
    await _catalog(site)
    await _cart(site)
    await _orders(site)
    await _office(site)


async def _time_operation(site, feature, method, request):
    await site.time(
        feature, "topics", lambda: site.backend.call(method, caller(), request, conversation="c1", timeout=30)
    )


async def _catalog(site):
    for name, query in SEARCHES.items():
        await site.time_get(f"Search: {name}", "/v1/products", "variants", **query)
    await _time_operation(site, "Search: two words", Catalog.search, SearchQuery(query="warm boots"))
    await site.time_get("Product in many variants", "/v1/product", "poster-99", id="poster")
    await _time_operation(site, "Product in many variants", Catalog.get, ProductIds(ids=["poster"]))
    for name, query in {"four cards": "light tents", "four cards of shirts": "shirts"}.items():
        message = site.scripts.message(*showing(query))
        await site.time(f"Turn: search, {name}", "HTTP", lambda message=message: site.turn(message))
    page = {"kind": "product", "id": "poster"}
    await site.time(
        "Turn: on the page of many variants",
        "HTTP",
        lambda: site.turn(site.scripts.message("Yes."), page=page),
    )


async def _cart(site):
    def add(product, variant, who=ANN):
        line = {"product_id": product, "variant_id": variant}
        return site.read("POST", "/v1/cart/lines", who, json=line, headers={"Idempotency-Key": new_id()})

    await add("poster", "poster-0")
    for n in range(site.size.cart_lines - 1):
        await add(*((f"shirt-{n}", f"shirt-{n}-0") if n % 5 == 0 else (f"mug-{n}", f"mug-{n}")))
    await site.time_get("Cart: read", "/v1/cart", "mug-1")
    await _time_operation(site, "Cart: read", Carts.get, Nothing())
    await site.time("Cart: add", "HTTP", lambda: add("mug-1", "mug-1"))
    await site.time_get("Cart: checkout", "/v1/cart/checkout", '"/checkout"')
    item = (await site.use("get_cart", conversation="cart"))["lines"][3]["ref"]

    async def press():
        button = {"tool": "add_to_cart", "input": {"item": item}}
        assert b'"name":"cart"' in await site.turn(conversation="cart", button=button)

    await site.time("Button: add to cart", "HTTP", press)
    await site.time("Turn: text, with a full cart", "HTTP", lambda: site.turn(site.scripts.message("Yes.")))
    await site.time_widget("Cart card", "cart", "[data-card=cart]")


async def _orders(site):
    dice = random.Random(1)
    sold = [OrderLine.of(it, it.variants[0], 1, it.variants[0].price) for it in mugs(site.size)]

    def order(n, customer):
        ago = n % 90
        return Order(
            id=f"{customer}-{n}",
            number=f"#{n}",
            customer_id=customer,
            status="pending" if ago < 3 else "delivered",
            placed_at=now() - timedelta(days=ago),
            day=day(ago),
            lines=dice.sample(sold, 4),
            address=HOME,
        )

    own = [order(n, "bea") for n in range(site.size.orders_of_a_customer)]
    await enrol(site.store, "demo", "bea", Profile(name="Bea"), own)
    for first in range(0, site.size.orders, 1000):
        await sell(site.store, *(order(n, f"c{n}") for n in range(first, first + 1000)))
    bea = ANN.model_copy(update={"id": "bea"})
    await site.time_tool("latest orders", "find_orders", who=bea)
    await site.time_tool("an order by its number", "find_orders", {"number": "49"}, who=bea)
    await site.time_tool(
        "an order by an item that none has", "find_orders", {"containing": "чайник"}, who=bea
    )
    await site.time(
        "Latest orders",
        "topics",
        lambda: site.backend.call(Orders.find, caller(bea), OrderQuery(), conversation="c1", timeout=30),
    )


async def _office(site):
    tools = {
        "morning digest": ("present_digest", {}),
        "sales by product": ("get_sales", {"period": "last_90_days", "by": "product"}),
        "low stock": ("get_stock", {}),
        "listings by a word": ("find_listings", {"query": "mug"}),
        "listings by a word in every product": ("find_listings", {"query": "goods"}),
        "listings by stock and price alone": ("find_listings", {"max_stock": 0, "min_price": 990}),
    }
    for name, (tool, arguments) in tools.items():
        await site.time_tool(name, tool, arguments, who=BOSS)
