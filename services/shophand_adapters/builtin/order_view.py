"""A stored order as its customer sees it: no costs, no campaign, and no ids of payment methods."""

from collections.abc import Iterable
from datetime import date, tzinfo

from shophand.backend import orders as contract
from shophand.backend.customer import PaymentMethod, Profile
from shophand.money import Money
from shophand_adapters.builtin.order import Order, OrderLine


def line_id(line: OrderLine) -> str:
    """Stays the same when other lines change. Lines with the same id are one to the customer."""
    return f"{line.variant_id}@{line.unit_price.minor}"


def merged(lines: Iterable[OrderLine]) -> dict[str, OrderLine]:
    by_id: dict[str, OrderLine] = {}
    for line in lines:
        first = by_id.get(line_id(line))
        by_id[line_id(line)] = (
            first.model_copy(update={"quantity": first.quantity + line.quantity}) if first else line
        )
    return by_id


def variant_title(line: OrderLine) -> str:
    return " / ".join(line.options.values())


def net_paid(order: Order) -> dict[str, Money]:
    """Charges less refunds by method, in the order first used. Methods that come to nothing are left out."""
    net: dict[str, Money] = {}
    for payment in order.payments:
        amount = payment.amount if payment.kind == "charge" else -payment.amount
        net[payment.method] = net[payment.method] + amount if payment.method in net else amount
    return {method: amount for method, amount in net.items() if amount.amount}


def saved_method(profile: Profile, method: str) -> PaymentMethod | None:
    return next((saved for saved in profile.payment_methods if saved.id == method), None)


def method_label(profile: Profile, method: str) -> str:
    saved = saved_method(profile, method)
    return saved.label if saved else "The original payment method"


def delivered_on(order: Order, zone: tzinfo) -> date | None:
    """The day on which its last parcel came."""
    days = [sent.delivered_at.astimezone(zone).date() for sent in order.fulfilments if sent.delivered_at]
    return max(days, default=None)


def view(order: Order, profile: Profile, zone: tzinfo) -> contract.Order:
    lines = [
        contract.OrderLine(
            id=id_,
            product_id=line.product_id,
            variant_id=line.variant_id,
            title=line.title,
            variant_title=variant_title(line),
            quantity=line.quantity,
            unit_price=line.unit_price,
        )
        for id_, line in merged(order.lines).items()
    ]
    shipments = [
        contract.Shipment(
            carrier=sent.carrier,
            tracking_number=", ".join(sent.tracking) or None,
            tracking_url=sent.url,
            expected=None if sent.delivered_at else sent.expected,
            delivered=sent.delivered_at.astimezone(zone).date() if sent.delivered_at else None,
        )
        for sent in order.fulfilments
    ]
    paid = net_paid(order).items()
    return contract.Order(
        id=order.id,
        number=order.number,
        status="pending" if order.status == "amended" else order.status,
        placed_at=order.placed_at,
        lines=lines,
        total=order.total,
        address=order.address,
        shipments=shipments,
        paid=[contract.Paid(label=method_label(profile, method), amount=amount) for method, amount in paid],
        note=_note(order, profile),
    )


def _note(order: Order, profile: Profile) -> str | None:
    if order.status == "amended":
        return "Its items were changed, so only its address can still be changed."
    if order.status == "cancelled":
        return order.cancel_reason and f"Reason: {order.cancel_reason}."
    asked = order.after_sale
    if asked is None or order.status not in ("return_requested", "exchange_requested"):
        return None
    titles = {line.variant_id: line.title for line in order.lines}
    items = [
        f"{asked.variant_ids.count(variant)} × {title}"
        for variant, title in titles.items()
        if variant in asked.variant_ids
    ]
    note, method = f"Coming back: {', '.join(items)}.", method_label(profile, asked.method)
    if asked.amount.amount < 0:
        return f"{note} Refund due once it arrives: {-asked.amount}, to {method}."
    return f"{note} To pay once it arrives: {asked.amount}, with {method}." if asked.amount.amount else note
