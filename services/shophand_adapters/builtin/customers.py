"""The built-in shop's customers. They belong to an order book, so the demo's go when its orders do."""

from collections.abc import Awaitable, Callable, Sequence

from shophand.backend.changes import Written
from shophand.backend.contract import Caller
from shophand.backend.customer import Profile
from shophand.errors import Refusal
from shophand.store import Store, Table
from shophand_adapters.builtin.office.applying import once
from shophand_adapters.builtin.order import Order
from shophand_adapters.builtin.orders import OrderBook, OrderWriter, book_name
from shophand_adapters.builtin.shelf import Shelf

CUSTOMERS = Table("shop_customers")


def customer_id(caller: Caller) -> str:
    """A guest or a member of staff may have the same id as a customer, and is not that customer."""
    if caller.actor.role != "shopper" or caller.actor.guest:
        raise Refusal("sign_in", "This needs a signed-in shopper. Ask them to sign in first.")
    return caller.actor.id


async def own_orders(book: OrderBook, caller: Caller, ids: Sequence[str]) -> list[Order]:
    """Those of these orders that are the caller's, in the order asked."""
    where = {"_id": {"$in": [book.key(id_) for id_ in ids]}, "customer_id": customer_id(caller)}
    found = {order.id: order for order in await book.find(where, hint="_id_")}
    return [found[id_] for id_ in dict.fromkeys(ids) if id_ in found]


async def read_profile(book: OrderBook, customer: str) -> Profile | None:
    found = await book.store.of(CUSTOMERS, book.shop).find_one({"_id": book.key(customer)})
    return Profile.model_validate(found) if found else None


async def save_profile(book: OrderWriter, customer: str, profile: Profile) -> None:
    """Add a customer, or replace one that was read in this transaction, gift card balances included."""
    update = {"$set": profile.model_dump(mode="json")}
    await book.store.of(CUSTOMERS, book.shop).update_one({"_id": book.key(customer)}, update, upsert=True)


async def write_once(
    store: Store, caller: Caller, work: Callable[[OrderWriter, Shelf], Awaitable[None]]
) -> Written:
    """Like `write_orders`, but a repeat of the caller's idempotency key does nothing."""

    async def write(shelf: Shelf) -> Written:
        await work(OrderWriter(shelf.store, shelf.shop, book_name(demo=shelf.demo)), shelf)
        return Written()

    return await once(store, caller, write)
