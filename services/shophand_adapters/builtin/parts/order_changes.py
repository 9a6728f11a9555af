"""Changes to a customer's own orders. The order, its gift cards, stock and sales figures move in one transaction."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from typing import TypeVar

from shophand.backend.changes import Approved, Preview, Written
from shophand.backend.contract import Caller
from shophand.backend.customer import Profile
from shophand.backend.orders import (
    AllowedByOrder,
    CancelOrder,
    ChangeAddress,
    ChangePayment,
    OrderChanges,
    OrderIds,
    OrderRequest,
    ReturnItems,
    SwapItems,
)
from shophand.changes.staleness import stale_lines
from shophand.changes.wording import summary
from shophand.clock import now
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.customers import CUSTOMERS, own_orders, read_profile, save_profile, write_once
from shophand_adapters.builtin.office.applying import RECEIPTS
from shophand_adapters.builtin.order_rules import Draft, OrderRules
from shophand_adapters.builtin.orders import ORDER_TABLES, OrderBook, OrderWriter, book_name, open_orders
from shophand_adapters.builtin.parts import Part, PerShop
from shophand_adapters.builtin.price_rules import prices_for
from shophand_adapters.builtin.products import Listing
from shophand_adapters.builtin.shelf import Shelf, open_shelf
from shophand_adapters.calls import settings_of

R = TypeVar("R", bound=OrderRequest)
Rule = Callable[[Draft, R], Preview]
DEMO_RETURN_DAYS = 30
"""As the demo's returns policy says."""


class BuiltinOrderChanges(OrderChanges):
    def __init__(self, store: Store, rules: PerShop[OrderRules]) -> None:
        self._store = store
        self._rules = rules

    async def allowed(self, caller: Caller, wanted: OrderIds) -> AllowedByOrder:
        book = await open_orders(self._store, caller.shop)
        orders, rules = await own_orders(book, caller, wanted.ids), self._rules_of(caller, book)
        return AllowedByOrder(
            orders={order.id: rules.allowed(order, _local_time(caller)) for order in orders}
        )

    async def preview_cancel(self, caller: Caller, request: CancelOrder) -> Preview:
        return await self._preview(caller, Draft.cancel, request)

    async def cancel(self, caller: Caller, approved: Approved[CancelOrder]) -> Written:
        return await self._write(caller, Draft.cancel, approved)

    async def preview_address(self, caller: Caller, request: ChangeAddress) -> Preview:
        return await self._preview(caller, Draft.change_address, request)

    async def change_address(self, caller: Caller, approved: Approved[ChangeAddress]) -> Written:
        return await self._write(caller, Draft.change_address, approved)

    async def preview_payment(self, caller: Caller, request: ChangePayment) -> Preview:
        return await self._preview(caller, Draft.change_payment, request)

    async def change_payment(self, caller: Caller, approved: Approved[ChangePayment]) -> Written:
        return await self._write(caller, Draft.change_payment, approved)

    async def preview_items(self, caller: Caller, request: SwapItems) -> Preview:
        return await self._preview(caller, Draft.change_items, request)

    async def change_items(self, caller: Caller, approved: Approved[SwapItems]) -> Written:
        return await self._write(caller, Draft.change_items, approved)

    async def preview_return(self, caller: Caller, request: ReturnItems) -> Preview:
        return await self._preview(caller, Draft.request_return, request)

    async def request_return(self, caller: Caller, approved: Approved[ReturnItems]) -> Written:
        return await self._write(caller, Draft.request_return, approved)

    async def preview_exchange(self, caller: Caller, request: SwapItems) -> Preview:
        return await self._preview(caller, Draft.request_exchange, request)

    async def request_exchange(self, caller: Caller, approved: Approved[SwapItems]) -> Written:
        return await self._write(caller, Draft.request_exchange, approved)

    def _rules_of(self, caller: Caller, book: OrderBook) -> OrderRules:
        rules = self._rules.of(caller.shop)
        if book.name == book_name(demo=True) and rules.return_days is None:
            return rules.model_copy(update={"return_days": DEMO_RETURN_DAYS})
        return rules

    async def _preview(self, caller: Caller, rule: Rule[R], request: R) -> Preview:
        shelf = await open_shelf(self._store, caller.shop)
        book = OrderBook(self._store, caller.shop, book_name(demo=shelf.demo))
        return rule(await self._draft(book, shelf, caller, request), request)

    async def _write(self, caller: Caller, rule: Rule[R], approved: Approved[R]) -> Written:
        async def write(book: OrderWriter, shelf: Shelf) -> None:
            draft = await self._draft(book, shelf, caller, approved.request)
            profile = draft.profile.model_copy(deep=True)
            if stale := stale_lines(approved.lines, rule(draft, approved.request).lines):
                raise Refusal("stale", summary(stale).message)
            await book.save(draft.order)
            if draft.profile != profile:
                await save_profile(book, draft.order.customer_id, draft.profile)
            for product in {product for product, _ in draft.stock} & draft.listings.keys():
                if any(variant.stock is not None for variant in draft.listings[product].variants):
                    await shelf.edit(product, partial(_move_stock, draft.stock))

        return await write_once(self._store, caller, write)

    async def _draft(self, book: OrderBook, shelf: Shelf, caller: Caller, request: OrderRequest) -> Draft:
        found = await own_orders(book, caller, [request.order_id])
        if not found:
            raise Refusal("not_found", "This shopper has no such order.")
        (order,) = found
        return Draft(
            order=order,
            profile=await read_profile(book, order.customer_id) or Profile(),
            rules=self._rules_of(caller, book),
            now=_local_time(caller),
            prices=await prices_for(shelf, caller),
            listings=await shelf.get({line.product_id for line in order.lines}),
        )


def _local_time(caller: Caller) -> datetime:
    return now().astimezone(settings_of(caller).timezone)


def _move_stock(moves: Mapping[tuple[str, str], int], listing: Listing) -> None:
    for variant in listing.variants:
        if variant.stock is not None:
            variant.stock += moves.get((listing.id, variant.id), 0)


ORDER_CHANGES = Part(OrderChanges, BuiltinOrderChanges, OrderRules, [*ORDER_TABLES, CUSTOMERS, RECEIPTS])
