"""A small shop, and one customer's orders in it."""

from datetime import timedelta

from shophand.backend.address import Address
from shophand.backend.customer import Loyalty, PaymentMethod, Profile
from shophand.clock import now
from shophand.money import Money
from shophand_adapters.builtin.order import Fulfilment, Order, OrderLine, Payment
from shophand_adapters.builtin.products import Listing, ListingVariant

HOME = Address(line1="1 Elm Street", city="Leeds", postal_code="LS1 4AP", country="GB")
AWAY = Address(line1="9 Quay Road", city="Hull", country="GB")


def usd(amount):
    return Money.of(str(amount), "USD")


def _variant(size, price, stock):
    return ListingVariant(id=size, options={"Size": size}, price=usd(price), cost=usd(10), stock=stock)


COAT = Listing(
    handle="coat",
    id="coat",
    title="Rain Coat",
    variants=[_variant("S", 80, 50), _variant("M", 100, 50), _variant("L", 130, 50), _variant("XL", 100, 1)],
)
HAT = Listing(handle="hat", id="hat", title="Wool Hat", variants=[_variant("One", 20, 0)])
LISTINGS = [COAT, HAT]


def profile(gift=40):
    return Profile(
        name="Ann Lee",
        email="ann@shopper.example",
        address=HOME,
        loyalty=Loyalty(tier="Gold", points=120),
        payment_methods=[
            PaymentMethod(id="pm-visa", kind="card", label="Visa 4242 4242 4242 1881"),
            PaymentMethod(id="pm-wallet", kind="wallet", label="PayPal"),
            PaymentMethod(id="pm-gift", kind="gift_card", label="Gift card", balance=usd(gift)),
        ],
    )


def order(customer, number, status="pending", *, method="pm-visa", coats=1, age=10):
    """Coats in M at today's price, and a hat that cost 15 then. A delivery took one day."""
    placed = now() - timedelta(days=age)
    made = Order(
        id=f"id-{customer}-{number}",
        number=f"#W{number}",
        customer_id=customer,
        status=status,
        placed_at=placed,
        day=placed.date(),
        lines=[
            OrderLine.of(COAT, COAT.variants[1], coats, usd(100)),
            OrderLine.of(HAT, HAT.variants[0], 1, usd(15)),
        ],
        address=HOME,
    )
    made.payments.append(Payment(kind="charge", amount=made.total, method=method))
    if status != "pending":
        came = placed + timedelta(days=1) if status == "delivered" else None
        made.fulfilments.append(Fulfilment(variant_ids=["M", "One"], tracking=["TRK1"], delivered_at=came))
    return made
