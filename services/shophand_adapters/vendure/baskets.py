"""The Vendure order behind a cart: the storefront's own, or one in a session of the adapter's."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand_adapters.calls import Unavailable
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import FAULT, Client
from shophand_adapters.vendure.sessions import Sessions

_ORDER = """id code state currencyCode couponCodes promotions { id enabled endsAt }
lines {
  id quantity unitPrice unitPriceWithTax unitPriceChangeSinceAdded unitPriceWithTaxChangeSinceAdded
  discounts { adjustmentSource amount amountWithTax }
  productVariant { id productId name }
}"""
_ACTIVE = f"{{ activeOrder {{ {_ORDER} }} }}"
_BY_CODE = f"""query($code: String) {{
  orders(options: {{filter: {{code: {{eq: $code}}, active: {{eq: true}}}}, take: 1}}) {{ items {{ {_ORDER} }} }}
}}"""
_TYPES = {"order": "ID!", "variant": "ID!", "line": "ID!", "quantity": "Int!", "code": "String!"}
_RESULT = f"{{ {FAULT} ... on Order {{ lines {{ id quantity productVariant {{ id }} }} }} }}"


def locked() -> Refusal:
    return Refusal(
        "cart_locked",
        "The cart is locked while its payment is being arranged. The shopper must finish or leave the "
        "payment step at checkout first.",
    )


def bad_coupon() -> Refusal:
    return Refusal("bad_coupon", "This code is not valid now, so it was not applied.")


class Basket(ABC):
    """An order as it was read. Its methods write to Vendure and leave `order` as it was."""

    _MUTATIONS: ClassVar[dict[str, str]]

    def __init__(self, client: Client, order: Json | None) -> None:
        self._client = client
        self.order: Json = order or {"state": "AddingItems", "lines": [], "couponCodes": [], "promotions": []}

    @property
    def is_locked(self) -> bool:
        return bool(self.order["state"] != "AddingItems")

    @property
    def held(self) -> dict[str, int]:
        """Quantities by variant."""
        held: dict[str, int] = {}
        for line in self.order["lines"]:
            variant = line["productVariant"]["id"]
            held[variant] = held.get(variant, 0) + line["quantity"]
        return held

    @property
    def version(self) -> str:
        return derived_id(*(f"{line['id']}:{line['quantity']}" for line in self.order["lines"]))

    async def set_quantity(self, variant: str, quantity: int) -> None:
        """Short of stock, Vendure adds what it has, and this raises `out_of_stock` all the same."""
        lines = _lines_of(self.order, variant)
        if not lines and quantity:
            # Adding is the one edit that is not absolute. If another add has landed too, the sum is put right.
            lines = _lines_of(await self._edit("add", variant=variant, quantity=quantity), variant)
        # Custom fields can split a variant over several lines. The first takes what the others do not hold.
        for line in reversed(lines):
            wanted = quantity if line is lines[0] else min(line["quantity"], quantity)
            quantity -= wanted
            if not wanted:
                await self._edit("remove", line=line["id"])
            elif wanted != line["quantity"]:
                await self._edit("adjust", line=line["id"], quantity=wanted)

    async def set_coupon(self, code: str | None) -> None:
        """The new code goes on first, so that a refused one costs the shopper nothing."""
        if code:
            await self._edit("coupon", code=code)
        for other in self.order["couponCodes"]:
            if other.casefold() != (code or "").casefold():
                await self._edit("no_coupon", code=other)

    async def _edit(self, name: str, **variables: Any) -> Json:
        if self.is_locked:
            raise locked()
        call = self._MUTATIONS[name]
        takes = ", ".join(f"${it}: {kind}" for it, kind in _TYPES.items() if f"${it}" in call)
        fields = "{ id }" if name == "no_coupon" else _RESULT
        result: Json = (await self._send(f"mutation({takes}) {{ done: {call} {fields} }}", variables))["done"]
        if "errorCode" in result:
            raise _refusal(result["errorCode"], result["message"])
        return result

    @abstractmethod
    async def _send(self, mutation: str, variables: Json) -> Json: ...


def _lines_of(order: Json, variant: str) -> list[Json]:
    return [line for line in order["lines"] if line["productVariant"]["id"] == variant]


def _refusal(code: str, message: str) -> Refusal:
    if code == "INSUFFICIENT_STOCK_ERROR":
        return Refusal(
            "out_of_stock", "There are not that many in stock. The cart holds as many as there are."
        )
    if code == "ORDER_MODIFICATION_ERROR":
        return locked()
    if code.startswith("COUPON_CODE_"):
        return bad_coupon()
    limit = code == "ORDER_LIMIT_ERROR"
    return Refusal("cart_limit" if limit else "refused", f"The shop's system refused this: {message[:200]}")


class OwnBasket(Basket):
    """Through the Shop API. A session is made only when there is something to write."""

    _MUTATIONS: ClassVar = {
        "add": "addItemToOrder(productVariantId: $variant, quantity: $quantity)",
        "adjust": "adjustOrderLine(orderLineId: $line, quantity: $quantity)",
        "remove": "removeOrderLine(orderLineId: $line)",
        "coupon": "applyCouponCode(couponCode: $code)",
        "no_coupon": "removeCouponCode(couponCode: $code)",
    }

    def __init__(self, client: Client, sessions: Sessions, key: str, person: str) -> None:
        super().__init__(client, None)
        self._sessions, self._key, self._person = sessions, key, person
        self._stored: str | None = None
        self._token: str | None = None

    async def read(self) -> "OwnBasket":
        if stored := await self._sessions.token(self._key):
            answer, self._token = await self._client.in_session(stored, _ACTIVE)
            self._stored, self.order = stored, answer["activeOrder"] or self.order
        return self

    async def _send(self, mutation: str, variables: Json) -> Json:
        token = self._token or (await self._client.in_session(None, _ACTIVE))[1]
        # The token is stored before the write, or a crash would leave an order that nobody can find.
        if not (token and await self._sessions.keep(self._key, self._person, token, replacing=self._stored)):
            raise Unavailable(timed_out=False)
        self._stored = self._token = token
        return (await self._client.in_session(token, mutation, **variables))[0]


class StorefrontBasket(Basket):
    """Through the Admin API, so that the visitor's session token never leaves the storefront."""

    _MUTATIONS: ClassVar = {
        "add": "addItemToDraftOrder(orderId: $order, input: {productVariantId: $variant, quantity: $quantity})",
        "adjust": "adjustDraftOrderLine(orderId: $order, input: {orderLineId: $line, quantity: $quantity})",
        "remove": "removeDraftOrderLine(orderId: $order, orderLineId: $line)",
        "coupon": "applyCouponCodeToDraftOrder(orderId: $order, couponCode: $code)",
        "no_coupon": "removeCouponCodeFromDraftOrder(orderId: $order, couponCode: $code)",
    }

    @classmethod
    async def find(cls, client: Client, code: str) -> "StorefrontBasket | None":
        """Null unless this is the code of an order that has not been placed."""
        orders = (await client.admin(_BY_CODE, code=code))["orders"]["items"]
        return cls(client, orders[0]) if orders else None

    async def _send(self, mutation: str, variables: Json) -> Json:
        return await self._client.admin(mutation, order=self.order["id"], **variables)
