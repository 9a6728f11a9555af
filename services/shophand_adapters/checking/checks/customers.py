"""Orders and accounts: each is its owner's alone. No check changes one, as that could not be taken back."""

from shophand.backend.address import Address
from shophand.backend.contract import Nothing
from shophand.backend.customer import Customer, CustomerChanges, SetDefaultAddress
from shophand.backend.orders import CancelOrder, Order, OrderChanges, OrderIds, OrderQuery, Orders
from shophand.identity import Actor
from shophand_adapters.checking.check import Skipped, check, expect
from shophand_adapters.checking.probe import UNKNOWN_ID, Probe, new_guest, new_shopper

_NOBODY = ("not_found", "sign_in")


def _guests(probe: Probe) -> list[Actor]:
    """Also one who has a real customer's id, if we know one."""
    return [new_guest(), *([Actor(id=probe.customer_id, guest=True)] if probe.customer_id else [])]


async def _an_order(probe: Probe) -> Order:
    if Orders.capability not in probe.backend:
        raise Skipped("It needs the same adapter to have orders.")
    page = await probe.call(Orders.find, OrderQuery(limit=1), probe.customer())
    expect(page.orders, f"Customer {probe.customer_id}, named by --customer, has no orders.")
    return page.orders[0]


@check(Orders)
async def a_guest_is_asked_to_sign_in_for_orders(probe: Probe) -> None:
    """Refuse with `sign_in` when `actor.guest` is true, whatever the id."""
    for guest in _guests(probe):
        await probe.must_refuse(Orders.find, OrderQuery(), guest, "a guest", "sign_in")
        await probe.must_refuse(Orders.get, OrderIds(ids=[UNKNOWN_ID]), guest, "a guest", "sign_in")


@check(Orders)
async def a_new_customer_has_no_orders(probe: Probe) -> None:
    """Return only the orders of `actor.id`."""
    page = await probe.unless_refused(Orders.find, OrderQuery(), new_shopper(), codes=_NOBODY)
    expect(not (page and page.orders), "A customer who does not exist was shown orders.")


@check(Orders)
async def a_customer_finds_their_order_by_id_and_number(probe: Probe) -> None:
    """Take the `id` and the `number` that `find` gives, and skip an unknown id."""
    order = await _an_order(probe)
    by_id = await probe.call(Orders.get, OrderIds(ids=[UNKNOWN_ID, order.id]), probe.customer())
    expect([it.id for it in by_id.orders] == [order.id], f"orders.get did not return just order {order.id}.")
    by_number = await probe.call(Orders.find, OrderQuery(number=order.number), probe.customer())
    expect(order.id in {it.id for it in by_number.orders}, f"Number {order.number} did not find its order.")


@check(Orders)
async def nobody_sees_the_order_of_another(probe: Probe) -> None:
    """Check that the order is the caller's, and treat another's exactly as one that does not exist."""
    order, other = await _an_order(probe), new_shopper()
    by_id = await probe.unless_refused(Orders.get, OrderIds(ids=[order.id]), other, codes=_NOBODY)
    expect(not (by_id and by_id.orders), "Another customer read the order by its id.")
    by_number = await probe.unless_refused(Orders.find, OrderQuery(number=order.number), other, codes=_NOBODY)
    expect(not (by_number and by_number.orders), "Another customer read the order by its number.")


@check(OrderChanges)
async def nobody_can_change_the_order_of_another(probe: Probe) -> None:
    """Leave another's order out of `allowed`, and refuse its previews with `not_found`."""
    order, other = await _an_order(probe), new_shopper()
    allowed = await probe.unless_refused(OrderChanges.allowed, OrderIds(ids=[order.id]), other, codes=_NOBODY)
    expect(not (allowed and allowed.orders), "Another customer was told what they may do with the order.")
    cancel = CancelOrder(order_id=order.id, reason="no longer needed")
    await probe.must_refuse(
        OrderChanges.preview_cancel, cancel, other, "another customer", *_NOBODY, "unsupported"
    )


@check(Customer)
async def only_a_signed_in_customer_has_a_profile(probe: Probe) -> None:
    """Refuse a guest with `sign_in`, and an unknown customer with `not_found`."""
    for guest in _guests(probe):
        await probe.must_refuse(Customer.profile, Nothing(), guest, "a guest", "sign_in")
    await probe.must_refuse(Customer.profile, Nothing(), new_shopper(), "an unknown customer", *_NOBODY)


@check(Customer)
async def a_customer_can_read_their_profile(probe: Probe) -> None:
    """Look the account up by `actor.id`."""
    await probe.call(Customer.profile, Nothing(), probe.customer())


@check(CustomerChanges)
async def a_guest_cannot_change_an_address(probe: Probe) -> None:
    """Refuse with `sign_in` when `actor.guest` is true, whatever the id."""
    request = SetDefaultAddress(address=Address(line1="1 Test Street", city="Testville", country="US"))
    for guest in _guests(probe):
        await probe.must_refuse(CustomerChanges.preview_address, request, guest, "a guest", "sign_in")
