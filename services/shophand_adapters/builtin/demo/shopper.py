"""The demo's own shopper, `demo`, with a profile and an order in each status."""

from datetime import timedelta

from shophand.backend.address import Address
from shophand.backend.customer import Loyalty, PaymentMethod, Profile
from shophand.clock import now
from shophand.money import Money
from shophand_adapters.builtin.customers import read_profile, save_profile
from shophand_adapters.builtin.demo import DemoData
from shophand_adapters.builtin.demo.catalog import CURRENCY
from shophand_adapters.builtin.order import (
    UNSHIPPED,
    AfterSale,
    Fulfilment,
    Order,
    OrderLine,
    OrderStatus,
    Payment,
)
from shophand_adapters.builtin.orders import OrderWriter, write_orders
from shophand_adapters.builtin.products import Listing, stable_id
from shophand_adapters.builtin.shelf import Shelf

SHOPPER = "demo"

_HOME = Address(line1="418 Alder Street", city="Portland", region="OR", postal_code="97205", country="US")
_PROFILE = Profile(
    name="Robin Ellis",
    email="robin@shopper.example",
    address=_HOME,
    payment_methods=[
        PaymentMethod(id="visa", kind="card", label="Visa ••4242"),
        PaymentMethod(id="paypal", kind="wallet", label="PayPal"),
        PaymentMethod(id="gift", kind="gift_card", label="Gift card ••0731", balance=Money.of(60, CURRENCY)),
    ],
    loyalty=Loyalty(tier="Silver", points=1240, benefits=["First look at seasonal sales"]),
)
# Number, status, days ago, payment method, and each item's handle, variant's position and quantity.
_ORDERS: list[tuple[int, OrderStatus, int, str, list[tuple[str, int, int]]]] = [
    (108, "pending", 0, "visa", [("ember-down-sleeping-bag", 0, 1), ("beacon-headlamp", 0, 1)]),
    (107, "shipped", 2, "visa", [("ridgeline-2-tent", 0, 1)]),
    (106, "amended", 3, "paypal", [("winter-gloves", 1, 1)]),
    (105, "delivered", 9, "visa", [("hiking-boots", 3, 1), ("hiking-socks", 1, 2)]),
    (104, "exchange_requested", 14, "paypal", [("packable-rain-jacket", 1, 1)]),
    (103, "return_requested", 20, "visa", [("leather-gardening-gloves", 0, 1), ("hand-trowel", 0, 1)]),
    (102, "cancelled", 45, "gift", [("enamel-mug", 0, 2)]),
    (101, "returned", 120, "visa", [("meadow-sleeping-bag", 0, 1), ("pocket-stove", 0, 1)]),
]


def _order(number: int, status: OrderStatus, age: int, method: str, lines: list[OrderLine]) -> Order:
    placed = now() - timedelta(days=age)
    order = Order(
        id=f"demo-{number}",
        number=f"#{number}",
        customer_id=SHOPPER,
        status=status,
        placed_at=placed,
        day=placed.date(),
        lines=lines,
        address=_HOME,
    )
    order.payments.append(Payment(kind="charge", amount=order.total, method=method, at=placed))
    if status == "cancelled":
        order.cancel_reason = "ordered by mistake"
        order.payments.append(Payment(kind="refund", amount=order.total, method=method, at=placed))
    elif status not in UNSHIPPED:
        arrival = placed + timedelta(days=4)
        parcel = Fulfilment(
            variant_ids=[line.variant_id for line in lines],
            tracking=[f"TP{number}40731US"],
            carrier="Trail Post",
            shipped_at=placed + timedelta(days=1),
            expected=arrival.date(),
            delivered_at=None if status == "shipped" else arrival,
        )
        order.fulfilments.append(parcel)
    return order


def _send_back_first_item(order: Order, listing: Listing) -> None:
    line, method = order.lines[0], order.payments[0].method
    if order.status == "returned":
        line.refunded = line.total
        order.payments.append(Payment(kind="refund", amount=line.total, method=method))
    elif order.status == "return_requested":
        order.after_sale = AfterSale(
            kind="return", variant_ids=[line.variant_id], method=method, amount=-line.total
        )
    elif order.status == "exchange_requested":
        largest = listing.variants[-1]
        order.after_sale = AfterSale(
            kind="exchange",
            variant_ids=[line.variant_id],
            new_variant_ids=[largest.id],
            method=method,
            amount=largest.price - line.unit_price,
        )


async def _load(shelf: Shelf) -> None:
    listings = await shelf.get(stable_id(handle) for *_, items in _ORDERS for handle, _, _ in items)
    orders = []
    for number, status, age, method, items in _ORDERS:
        lines = []
        for handle, position, quantity in items:
            listing = listings[stable_id(handle)]
            variant = listing.variants[position]
            lines.append(OrderLine.of(listing, variant, quantity, variant.price))
        orders.append(_order(number, status, age, method, lines))
        _send_back_first_item(orders[-1], listings[lines[0].product_id])

    async def write(book: OrderWriter) -> None:
        if book.name == "demo" and await read_profile(book, SHOPPER) is None:
            await save_profile(book, SHOPPER, _PROFILE)
            await book.add(orders)

    await write_orders(shelf.store, shelf.shop, write)


DEMO_SHOPPER = DemoData("shopper", _load)
