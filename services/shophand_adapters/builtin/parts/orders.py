"""A customer's own orders: finding and tracking them."""

import re
from collections.abc import Sequence

from shophand.backend.contract import Caller
from shophand.backend.customer import Profile
from shophand.backend.orders import OrderIds, OrderPage, OrderQuery, Orders
from shophand.store import Document, Store
from shophand.words import stems
from shophand_adapters.builtin.customers import CUSTOMERS, customer_id, own_orders, read_profile
from shophand_adapters.builtin.order import Order
from shophand_adapters.builtin.order_view import variant_title, view
from shophand_adapters.builtin.orders import ORDER_TABLES, OrderBook, open_orders
from shophand_adapters.builtin.parts import Part
from shophand_adapters.calls import settings_of

SEARCHED_ORDERS = 200
"""An item is looked for in so many of a customer's newest orders."""


class BuiltinOrders(Orders):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def find(self, caller: Caller, query: OrderQuery) -> OrderPage:
        where: Document = {"customer_id": customer_id(caller)}
        if query.number:
            where["number"] = {"$regex": _as_typed(query.number), "$options": "i"}
        book, newest = await open_orders(self._store, caller.shop), [("placed_at", -1)]
        if query.item:
            searched = await book.find(where, sort=newest, limit=SEARCHED_ORDERS)
            wanted = set(stems(query.item))
            found = [order for order in searched if _holds(order, wanted)][query.offset :]
        else:
            found = await book.find(where, sort=newest, skip=query.offset, limit=query.limit + 1)
        return await _page(book, caller, found[: query.limit], more=len(found) > query.limit)

    async def get(self, caller: Caller, wanted: OrderIds) -> OrderPage:
        book = await open_orders(self._store, caller.shop)
        return await _page(book, caller, await own_orders(book, caller, wanted.ids))


def _as_typed(number: str) -> str:
    """A pattern by which `1042` and `sh 1042` find `#SH-1042`."""
    return r"^\W*(?:[a-z]+\W*)?" + r"\W*".join(re.findall(r"\d+|[^\W\d]+", number)) + "$"


def _holds(order: Order, wanted: set[str]) -> bool:
    described = (f"{line.title} {variant_title(line)} {line.brand or ''}" for line in order.lines)
    return any(wanted <= set(stems(text)) for text in described)


async def _page(book: OrderBook, caller: Caller, orders: Sequence[Order], *, more: bool = False) -> OrderPage:
    profile = await read_profile(book, customer_id(caller)) or Profile()
    zone = settings_of(caller).timezone
    return OrderPage(orders=[view(order, profile, zone) for order in orders], more=more)


OWN_ORDERS = Part(Orders, lambda store, _: BuiltinOrders(store), tables=[*ORDER_TABLES, CUSTOMERS])
