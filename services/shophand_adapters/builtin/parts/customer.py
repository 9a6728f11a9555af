"""A customer's profile, and their default address."""

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.backend.customer import Customer, CustomerChanges, Profile, SetDefaultAddress
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.customers import CUSTOMERS, customer_id, read_profile, save_profile, write_once
from shophand_adapters.builtin.office.applying import RECEIPTS
from shophand_adapters.builtin.orders import OrderWriter, open_orders
from shophand_adapters.builtin.parts import Part
from shophand_adapters.builtin.shelf import Shelf


async def _own_profile(store: Store, caller: Caller) -> Profile | None:
    customer = customer_id(caller)
    return await read_profile(await open_orders(store, caller.shop), customer)


class BuiltinCustomer(Customer):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def profile(self, caller: Caller, _: Nothing) -> Profile:
        if profile := await _own_profile(self._store, caller):
            return profile
        raise Refusal("not_found", "The shop has no saved details for this shopper.")


class BuiltinCustomerChanges(CustomerChanges):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def preview_address(self, caller: Caller, request: SetDefaultAddress) -> Preview:
        held = (await _own_profile(self._store, caller) or Profile()).address
        line = Line(
            target=f"customer:{caller.actor.id}",
            field="address",
            label="Default address",
            before=str(held) if held else None,
            after=str(request.address),
        )
        note = "Orders already placed keep their own address."
        return Preview(title="Change the default address", lines=[line], note=note, idempotent=True)

    async def change_address(self, caller: Caller, approved: Approved[SetDefaultAddress]) -> Written:
        customer = customer_id(caller)

        async def write(book: OrderWriter, _: Shelf) -> None:
            profile = await read_profile(book, customer) or Profile()
            profile.address = approved.request.address
            await save_profile(book, customer, profile)

        return await write_once(self._store, caller, write)


CUSTOMER = Part(Customer, lambda store, _: BuiltinCustomer(store), tables=[CUSTOMERS])
CUSTOMER_CHANGES = Part(
    CustomerChanges, lambda store, _: BuiltinCustomerChanges(store), tables=[CUSTOMERS, RECEIPTS]
)
