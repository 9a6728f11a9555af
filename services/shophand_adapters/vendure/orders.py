"""A shopper's orders. They are read as an administrator, and each is checked here to be the caller's."""

from shophand.backend.address import Address
from shophand.backend.contract import Caller
from shophand.backend.orders import (
    Order,
    OrderIds,
    OrderLine,
    OrderPage,
    OrderQuery,
    Orders,
    OrderStatus,
    Paid,
    Shipment,
)
from shophand.errors import Refusal
from shophand.words import stems
from shophand_adapters.vendure.channel import Channel, Json
from shophand_adapters.vendure.client import Client
from shophand_adapters.vendure.variants import plausible

MAX_SEARCHED = 200
"""The newest orders that are looked through for an item."""

_CUSTOMERS = """query($filter: CustomerFilterParameter) {
  customers(options: {filter: $filter, take: 2}) { items { id emailAddress } }
}"""
_ORDERS = """query($id: ID!, $filter: OrderFilterParameter, $skip: Int, $take: Int) {
  of: customer(id: $id) {
    page: orders(options: {filter: $filter, skip: $skip, take: $take, sort: {orderPlacedAt: DESC}}) {
      totalItems items {
        id code state orderPlacedAt currencyCode totalWithTax customer { id }
        shippingAddress { streetLine1 streetLine2 city province postalCode country }
        fulfillments { state method trackingCode }
        payments { method state amount refunds { state total } }
        lines { id quantity orderPlacedQuantity proratedUnitPriceWithTax productVariant { id productId name } }
      }
    }
  }
}"""
_STATUS: dict[str, OrderStatus] = {
    "ArrangingAdditionalPayment": "pending",
    "Shipped": "shipped",
    "PartiallyShipped": "shipped",
    "PartiallyDelivered": "shipped",
    "Delivered": "delivered",
    "Cancelled": "cancelled",
}
_NOTES = {
    "PartiallyShipped": "Only part of this order has been sent.",
    "PartiallyDelivered": "Only part of this order has been delivered.",
    "ArrangingAdditionalPayment": "This order is waiting for a further payment.",
}


class VendureOrders(Orders):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def find(self, caller: Caller, query: OrderQuery) -> OrderPage:
        where, enough = {}, query.offset + query.limit
        if query.number is not None:
            number = query.number.strip().lstrip("#").strip()
            where = {"code": {"in": [number, number.upper(), number.lower()]}}
        orders, total = await self._read(caller, where, MAX_SEARCHED if query.item else enough + 1)
        if query.item:
            words = set(stems(query.item))
            orders = [it for it in orders if any(words <= set(stems(line.title)) for line in it.lines)]
            if total > MAX_SEARCHED and len(orders) <= query.offset:
                raise Refusal(
                    "unsupported_filter",
                    f"It is not in the newest {MAX_SEARCHED} orders. Ask for the order's number.",
                )
        return OrderPage(orders=orders[query.offset : enough], more=len(orders) > enough)

    async def get(self, caller: Caller, wanted: OrderIds) -> OrderPage:
        ids = plausible(wanted.ids)
        found = {it.id: it for it in (await self._read(caller, {"id": {"in": ids}}, len(ids)))[0]}
        return OrderPage(orders=[found[id] for id in ids if id in found])

    async def _read(self, caller: Caller, where: Json, most: int) -> tuple[list[Order], int]:
        customer = await self._customer(caller)
        if customer is None or not most:
            return [], 0
        placed = where | {"orderPlacedAt": {"after": "1970-01-01T00:00:00Z"}}
        found, total = await self._client.every(_ORDERS, most, id=customer, filter=placed)
        channel = await self._client.channel()
        return [_order(channel, it) for it in found if it["customer"]["id"] == customer], total

    async def _customer(self, caller: Caller) -> str | None:
        actor = caller.actor
        if actor.guest or actor.role != "shopper":
            raise Refusal("sign_in", "Orders are shown only to a signed-in shopper. Ask them to sign in.")
        field, value = (
            ("id", actor.id) if self._client.options.customers == "id" else ("emailAddress", actor.id.lower())
        )
        if field == "id" and not plausible([value]):
            return None
        found = (await self._client.admin(_CUSTOMERS, filter={field: {"eq": value}}))["customers"]["items"]
        # A database may compare loosely, taking "é" for "e".
        exact = [it["id"] for it in found if it[field].lower() == value.lower()]
        return exact[0] if len(exact) == 1 else None


def _order(channel: Channel, raw: Json) -> Order:
    currency = raw["currencyCode"]
    lines = [
        OrderLine(
            id=line["id"],
            product_id=line["productVariant"]["productId"],
            variant_id=line["productVariant"]["id"],
            title=line["productVariant"]["name"],
            quantity=line["quantity"] or line["orderPlacedQuantity"],
            unit_price=channel.money(line["proratedUnitPriceWithTax"], currency),
        )
        for line in raw["lines"]
        if line["quantity"] or raw["state"] == "Cancelled"
    ]
    return Order(
        id=raw["id"],
        number=raw["code"],
        status=_STATUS.get(raw["state"], "processing"),
        placed_at=raw["orderPlacedAt"],
        lines=lines,
        total=channel.money(raw["totalWithTax"], currency),
        address=_address(raw["shippingAddress"] or {}),
        shipments=[
            Shipment(carrier=it["method"] or None, tracking_number=it["trackingCode"] or None)
            for it in raw["fulfillments"] or ()
            if it["state"] in ("Shipped", "Delivered")
        ],
        paid=[
            Paid(label=it["method"], amount=channel.money(it["amount"] - _refunded(it), currency))
            for it in raw["payments"] or ()
            if it["state"] == "Settled"
        ],
        note=_NOTES.get(raw["state"]),
    )


def _refunded(payment: Json) -> int:
    return sum(refund["total"] for refund in payment["refunds"] if refund["state"] == "Settled")


def _address(raw: Json) -> Address | None:
    names = {
        "line1": "streetLine1",
        "line2": "streetLine2",
        "region": "province",
        "postal_code": "postalCode",
    }
    fields = {ours: raw.get(names.get(ours, ours)) or "" for ours in Address.model_fields}
    try:
        return Address.model_validate(fields)
    except ValueError:  # Vendure asks for no address, or for no city.
        return None
