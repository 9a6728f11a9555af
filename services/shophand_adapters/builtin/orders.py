"""The built-in shop's orders. Every write goes through `write_orders`, which keeps the sales figures right."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from shophand.errors import Refusal
from shophand.store import Document, Filter, Store, Table, index
from shophand_adapters.builtin.order import Order
from shophand_adapters.builtin.shelf import is_demo
from shophand_adapters.builtin.sold_lines import SOLD_LINES, enter
from shophand_adapters.builtin.tallies import TALLIES, Tally

T = TypeVar("T")

ORDERS = Table(
    "shop_orders",
    [
        index("shop", "book", "customer_id", "-placed_at"),
        index("shop", "book", "status", "placed_at"),
        index("shop", "book", "day"),
    ],
)
ORDER_TABLES = (ORDERS, TALLIES, SOLD_LINES)


@dataclass(frozen=True)
class OrderBook:
    """Every customer's orders: it is for the caller to ask only for those that a person may see."""

    store: Store
    shop: str
    name: str
    """The demo's orders are a book of their own, which closes when a real catalog is imported."""

    async def find(self, where: Filter, **options: Any) -> list[Order]:
        """`placed_at` is stored as a time, and every other field as in JSON."""
        found = await self.store.of(ORDERS, self.shop).find({**where, "book": self.name}, **options)
        return [Order(**{k: v for k, v in it.items() if k in Order.__pydantic_fields__}) for it in found]

    async def count(self, where: Filter, **options: Any) -> int:
        return await self.store.of(ORDERS, self.shop).count({**where, "book": self.name}, **options)

    async def get(self, order_id: str) -> Order | None:
        return next(iter(await self.find({"_id": self.key(order_id)}, hint="_id_")), None)

    def key(self, order_id: str) -> str:
        return f"{self.shop}/{self.name}/{order_id}"

    def document(self, order: Order) -> Document:
        fields = order.model_dump(mode="json", exclude_none=True)
        return fields | {"_id": self.key(order.id), "book": self.name, "placed_at": order.placed_at}


class OrderWriter(OrderBook):
    """A book inside a transaction. Whatever else is written through its `store` is part of it."""

    async def add(self, orders: Sequence[Order]) -> None:
        """Store new orders, up to a few thousand at a time. One whose id is taken is left as it is."""
        stored = self.store.of(ORDERS, self.shop)
        new = {self.key(order.id): order for order in orders}
        for taken in await stored.find({"_id": {"$in": list(new)}}, projection={"_id": True}, hint="_id_"):
            del new[taken["_id"]]
        await stored.insert(*map(self.document, new.values()))
        await self.count_sales(list(new.values()))

    async def save(self, order: Order) -> None:
        """Replace an order that was read in this transaction."""
        before = await self.get(order.id)
        if before is None:
            raise Refusal("not_found", "There is no such order.")
        after = Order.model_validate(order.model_dump())
        document = self.document(after)
        update: Document = {"$set": document}
        if gone := self.document(before).keys() - document.keys():
            update["$unset"] = dict.fromkeys(gone, True)
        await self.store.of(ORDERS, self.shop).update_one({"_id": document["_id"]}, update)
        await self.count_sales([after], removed=[before])

    async def count_sales(self, added: Sequence[Order], removed: Sequence[Order] = ()) -> None:
        """Move the sales figures alone. `add` and `save` do it for the orders that they store."""
        await Tally(added, removed).write(self.store, self.shop, self.name)
        await enter(self.store, self.shop, self.name, added, removed)


def book_name(*, demo: bool) -> str:
    return "demo" if demo else "live"


async def open_orders(store: Store, shop: str) -> OrderBook:
    return OrderBook(store, shop, book_name(demo=await is_demo(store, shop)))


async def write_orders(store: Store, shop: str, work: Callable[[OrderWriter], Awaitable[T]]) -> T:
    """Run `work` in one transaction. After a conflict it runs again, so it must read what it changes."""

    async def run(within: Store) -> T:
        return await work(OrderWriter(within, shop, book_name(demo=await is_demo(within, shop))))

    return await store.transaction(run)
