"""Erases a person from the adapters' journals and the built-in shop. An outside backend is the shop's to erase."""

from collections.abc import Awaitable, Callable

from shophand.backend.address import Address
from shophand.backend.changes import LineResult
from shophand.backend.contract import OPERATIONS
from shophand.backend.customer import Profile
from shophand.changes.journal import WRITES
from shophand.changes.ledger import CHANGES
from shophand.erasure import Erasure, join
from shophand.erasure.changes import ERASED, until_written, without_details
from shophand.erasure.tombstones import ALIAS_PREFIX, alias, aliased
from shophand.errors import Refusal
from shophand.events.tools import OperationRequested
from shophand.packs import Forgetting, provided
from shophand.runtime import Runtime
from shophand.store import Document, Store
from shophand_adapters.builtin.baskets import CARTS
from shophand_adapters.builtin.customers import CUSTOMERS
from shophand_adapters.builtin.order import UNSHIPPED
from shophand_adapters.builtin.orders import ORDERS, OrderBook, book_name
from shophand_adapters.journal import JOURNAL
from shophand_adapters.ucp.cart_ids import UCP_CARTS
from shophand_adapters.vendure.sessions import SESSIONS

Handler = Callable[[OperationRequested], Awaitable[None]]

_BOOKS = [book_name(demo=False), book_name(demo=True)]
_STILL_TO_SEND = [*UNSHIPPED, "exchange_requested"]
# The country stays: tax and the sales figures go by it.
_NO_ADDRESS = Address(line1=ERASED, city=ERASED, country=ERASED).model_dump(exclude={"country"})


class Eraser:
    """One adapter's part. Call `join` before the runtime starts."""

    _erasure: Erasure

    def __init__(self, runtime: Runtime, adapter: str) -> None:
        self._runtime = runtime
        self._store = runtime.store
        self._adapter = adapter
        self._is_built_in = runtime.settings.adapters[adapter].backend == "builtin"

    async def join(self) -> None:
        self._erasure = await join(self._runtime, f"adapters.{self._adapter}", self._erase)
        if self._is_built_in:
            self._runtime.every(3600, self._drop_addresses_of_orders_sent)

    def guarding(self, handle: Handler) -> Handler:
        """A write from before an erasure is refused, and one that was under way is taken back."""

        async def guarded(event: OperationRequested) -> None:
            operation = OPERATIONS.get(event.operation)
            if operation is None or operation.effect != "write":
                return await handle(event)
            shop, person, ran = event.shop, event.actor.person, False

            async def write() -> None:
                nonlocal ran
                await handle(event)
                ran = True

            async def take_back() -> None:
                own = {"person": person, "conversation": event.conversation, "key": event.idempotency_key}
                entries = self._store.of(JOURNAL, shop)
                if ran or await entries.find_one(own, projection=["_id"]):
                    await self._erase_cart(shop, person)
                    await entries.delete(own)

            if not await self._erasure.guard(shop, person, event.time, write, take_back) and not ran:
                self._runtime.bus.reply(event, Refusal("erased", "This person's data is being erased."))
            return None

        return guarded

    async def _erase(self, shop: str, person: str) -> None:
        await self._store.of(JOURNAL, shop).delete({"person": person, "adapter": self._adapter})
        await self._erase_cart(shop, person)
        await _erase_from_writes(self._store, shop, person)
        for forgetting in provided("backend", Forgetting) if self._is_built_in else ():
            await forgetting.erase(self._store, shop, person)
        if self._is_built_in and person.startswith("shopper:"):
            await self._store.transaction(lambda store: _erase_customer(store, shop, person))

    async def _erase_cart(self, shop: str, person: str) -> None:
        for table in (CARTS, SESSIONS, UCP_CARTS):
            await self._store.of(table, shop).delete({"person": person})

    async def _drop_addresses_of_orders_sent(self) -> None:
        for shop in self._runtime.settings.shops:
            await _drop_addresses(self._store, shop, {"$regex": f"^{ALIAS_PREFIX}[0-9a-f]{{24}}$"})


async def _erase_from_writes(store: Store, shop: str, person: str) -> None:
    # The approval service may or may not have put the alias in the ledger by now.
    names = {"$in": [person, aliased(shop, person)]}
    await until_written(store, shop, {"$or": [{"person": names}, {"customer": names}]})
    writes = store.of(WRITES, shop)
    about_them = await store.of(CHANGES, shop).distinct("_id", {"customer": names})
    for entry in await writes.find({"change": {"$in": about_them}}):
        results = [without_details(LineResult.model_validate(it), shop, person) for it in entry["results"]]
        blanked = {"results": [result.model_dump(mode="json") for result in results]}
        await writes.update_one({"_id": entry["_id"]}, {"$set": blanked})
    await writes.update_many({"person": person}, {"$set": {"person": aliased(shop, person)}})


async def _erase_customer(store: Store, shop: str, person: str) -> None:
    """A shop must keep its sales, and owes what is on a gift card. Both stay, under an alias."""
    customer, other_name = person.removeprefix("shopper:"), alias(shop, person)
    orders, customers = store.of(ORDERS, shop), store.of(CUSTOMERS, shop)
    unlink = {"$set": {"customer_id": other_name}, "$unset": {"cancel_reason": "", "after_sale.reason": ""}}
    await orders.update_many({"book": {"$in": _BOOKS}, "customer_id": customer}, unlink)
    await _drop_addresses(store, shop, other_name)
    for book in (OrderBook(store, shop, name) for name in _BOOKS):
        if found := await customers.find_one({"_id": book.key(customer)}):
            owed = [
                it for it in Profile.model_validate(found).payment_methods if it.balance and it.balance.amount
            ]
            cards = [it.model_copy(update={"label": ERASED}).model_dump(mode="json") for it in owed]
            if cards:
                keep = {"$push": {"payment_methods": {"$each": cards}}}
                await customers.update_one({"_id": book.key(other_name)}, keep, upsert=True)
            await customers.delete({"_id": found["_id"]})


async def _drop_addresses(store: Store, shop: str, customer: object) -> None:
    """An order that has yet to be sent needs its address until then."""
    sent = {"status": {"$nin": _STILL_TO_SEND}, "address.line1": {"$ne": ERASED}}
    blank = {f"address.{field}": value for field, value in _NO_ADDRESS.items()}
    untracked: Document = {"fulfilments.$[].tracking": [], "fulfilments.$[].url": None}
    where = {"book": {"$in": _BOOKS}, "customer_id": customer, **sent}
    await store.of(ORDERS, shop).update_many(where, {"$set": blank | untracked})
