"""What a customer may do to an order, and what follows. Pure: one `Draft` gives both the preview and the write."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from shophand.backend.changes import Line, Preview
from shophand.backend.customer import Profile
from shophand.backend.orders import (
    Allowed,
    CancelOrder,
    ChangeAddress,
    ChangePayment,
    OrderAction,
    ReturnItems,
    SwapItems,
    Units,
)
from shophand.errors import Refusal
from shophand.money import Money
from shophand.settings.section import Section
from shophand_adapters.builtin.order import AfterSale, Order, OrderLine, OrderStatus, Payment
from shophand_adapters.builtin.order_view import (
    delivered_on,
    merged,
    method_label,
    net_paid,
    saved_method,
    variant_title,
)
from shophand_adapters.builtin.price_rules import Prices
from shophand_adapters.builtin.products import Listing

_WHEN: Mapping[OrderAction, tuple[tuple[OrderStatus, ...], str]] = {
    "cancel": (("pending",), "cancelled"),
    "change_address": (("pending", "amended"), "sent to another address"),
    "change_payment": (("pending",), "paid another way"),
    "change_items": (("pending",), "given other items"),
    "return": (("delivered",), "returned"),
    "exchange": (("delivered",), "exchanged"),
}
_STANDING: Mapping[OrderStatus, str] = {
    "pending": "has not been sent yet",
    "amended": "has not been sent, and its items were changed once",
    "shipped": "is on its way",
    "delivered": "was delivered",
    "cancelled": "was cancelled",
    "return_requested": "has a return open",
    "exchange_requested": "has an exchange open",
    "returned": "had a return already",
}
_ONE_REQUEST = "An order can have only one return or exchange."


class OrderRules(Section):
    cancel_reasons: tuple[Annotated[str, StringConstraints(min_length=1, max_length=200)], ...] = (
        "no longer needed",
        "ordered by mistake",
    )
    """With none, any reason will do."""
    return_days: int | None = Field(default=None, ge=0, le=3650)
    """Days after delivery in which a return or an exchange can be asked for. By default there is no end."""

    def return_by(self, order: Order, now: datetime) -> date | None:
        """`now` is in the shop's time zone, here and below."""
        delivered = now.tzinfo and delivered_on(order, now.tzinfo)
        if order.status != "delivered" or self.return_days is None or not delivered:
            return None
        return delivered + timedelta(days=self.return_days)

    def objection(self, order: Order, action: OrderAction, now: datetime) -> Refusal | None:
        statuses, done = _WHEN[action]
        cannot = f"so it cannot be {done}."
        if order.status not in statuses:
            return Refusal("wrong_status", f"Order {order.number} {_STANDING[order.status]}, {cannot}")
        if action == "change_payment" and [payment.kind for payment in order.payments] != ["charge"]:
            return Refusal("several_payments", f"Order {order.number} has not had just one payment, {cannot}")
        if (last := self.return_by(order, now)) and now.date() > last:
            return Refusal("too_late", f"The last day for order {order.number} was {last}, {cannot}")
        return None

    def allowed(self, order: Order, now: datetime) -> Allowed:
        actions = [action for action in _WHEN if not self.objection(order, action, now)]
        reasons = list(self.cancel_reasons) if "cancel" in actions else []
        return Allowed(actions=actions, cancel_reasons=reasons, return_by=self.return_by(order, now))


@dataclass
class Draft:
    """One change. Its methods alter `order`, `profile` and `stock` in place; after a `Refusal`, discard it."""

    order: Order
    profile: Profile
    rules: OrderRules
    now: datetime
    prices: Prices
    listings: Mapping[str, Listing]
    """Of the products in the order."""
    stock: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Units to add, by product and variant."""

    def cancel(self, request: CancelOrder) -> Preview:
        self._require("cancel")
        reason = self._reason(request.reason)
        lines = [self._become("cancelled"), self._line("reason", None, reason)]
        lines += [self._pay(method, -amount) for method, amount in net_paid(self.order).items()]
        self.order.cancel_reason = reason
        for line in self.order.lines:
            self.stock[line.product_id, line.variant_id] += line.quantity
        return self._preview("Cancel order {}", lines, "This cannot be undone.")

    def change_address(self, request: ChangeAddress) -> Preview:
        self._require("change_address")
        line = self._line("address", str(self.order.address), str(request.address))
        self.order.address = request.address
        return self._preview("Change the address of order {}", [line])

    def change_payment(self, request: ChangePayment) -> Preview:
        self._require("change_payment")
        first, new = self.order.payments[0], self._method(request.payment_method_id)
        if new == first.method:
            raise Refusal("same_payment_method", "The order is already paid that way.")
        labels = [method_label(self.profile, method) for method in (first.method, new)]
        lines = [self._line("payment", *labels), self._pay(new, first.amount)]
        lines.append(self._pay(first.method, -first.amount))
        return self._preview("Change the payment of order {}", lines, "The payment can be moved only once.")

    def change_items(self, request: SwapItems) -> Preview:
        self._require("change_items")
        swaps, difference = self._swaps(request)
        if same := [old.title for old, new in swaps if old.variant_id == new.variant_id]:
            raise Refusal("same_variant", f"The order already has that variant of {same[0]}.")
        lines = [self._become("amended"), self._pay(self._method(request.payment_method_id), difference)]
        held = merged(self.order.lines)
        for item, (old, _) in zip(request.items, swaps, strict=True):
            held[item.line_id].quantity -= old.quantity
            self.stock[old.product_id, old.variant_id] += old.quantity
        self.order.lines = [line for line in held.values() if line.quantity] + [new for _, new in swaps]
        note = "Afterwards only the address can be changed, and the order cannot be cancelled."
        return self._preview("Change items of order {}", lines + self._item_lines(swaps), note)

    def request_return(self, request: ReturnItems) -> Preview:
        self._require("return")
        taken, method = self._take(request.items), self._method(request.payment_method_id)
        saved = saved_method(self.profile, method)
        if method != self._original_method() and not (saved and saved.kind == "gift_card"):
            raise Refusal(
                "wrong_refund_method", "A refund goes to the original payment method or a gift card."
            )
        amount = -Money.total((line.total for line in taken), self.order.currency)
        lines = [self._become("return_requested"), self._promise("return", method, amount, taken, [])]
        lines += self._item_lines([(line, None) for line in taken])
        note = f"The refund is made once the items arrive. {_ONE_REQUEST}"
        return self._preview("Return items of order {}", lines, note)

    def request_exchange(self, request: SwapItems) -> Preview:
        self._require("exchange")
        swaps, difference = self._swaps(request)
        old, new = zip(*swaps, strict=True)
        method = self._method(request.payment_method_id)
        lines = [self._become("exchange_requested"), self._promise("exchange", method, difference, old, new)]
        note = f"Any difference is settled once the items arrive. {_ONE_REQUEST}"
        return self._preview("Exchange items of order {}", lines + self._item_lines(swaps), note)

    def _require(self, action: OrderAction) -> None:
        if refusal := self.rules.objection(self.order, action, self.now):
            raise refusal

    def _reason(self, given: str) -> str:
        reasons = self.rules.cancel_reasons or (given,)
        for reason in reasons:
            if reason.casefold().split() == given.casefold().split():
                return reason
        raise Refusal("wrong_reason", f"reason: the shop cancels an order only for: {'; '.join(reasons)}.")

    def _original_method(self) -> str | None:
        still_paying = [method for method, amount in net_paid(self.order).items() if amount.amount > 0]
        return next(iter(still_paying + [payment.method for payment in self.order.payments]), None)

    def _method(self, named: str | None) -> str:
        if named is None and (original := self._original_method()):
            return original
        if named is None or not saved_method(self.profile, named):
            raise Refusal("unknown_payment_method", "Choose one of the shopper's saved payment methods.")
        return named

    def _take(self, items: Sequence[Units]) -> list[OrderLine]:
        """The named units, each as a line of its own."""
        held = merged(line for line in self.order.lines if not line.refunded)
        asked: Counter[str] = Counter()
        for item in items:
            asked[item.line_id] += item.quantity
            if (line := held.get(item.line_id)) is None:
                raise Refusal("not_in_order", "An item is not in this order, or was refunded already.")
            if asked[item.line_id] > line.quantity:
                raise Refusal("too_many", f"quantity: the order holds only {line.quantity} × {line.title}.")
        return [held[item.line_id].model_copy(update={"quantity": item.quantity}) for item in items]

    def _swaps(self, request: SwapItems) -> tuple[list[tuple[OrderLine, OrderLine]], Money]:
        """Each line with its replacement, which leaves the stock, and how much more they cost today."""
        swaps = []
        for item, old in zip(request.items, self._take(request.items), strict=True):
            if item.product_id != old.product_id:
                raise Refusal(
                    "other_product", f"{old.title} can be swapped only for one of its own variants."
                )
            listing = self.listings.get(old.product_id)
            variant = listing.offer(item.variant_id) if listing else None
            if listing is None or variant is None:
                raise Refusal("not_on_sale", f"That variant of {old.title} is no longer sold.")
            self.stock[listing.id, variant.id] -= item.quantity
            if variant.obtainable is not None and -self.stock[listing.id, variant.id] > variant.obtainable:
                left = f"has only {variant.obtainable} left" if variant.obtainable else "is sold out"
                raise Refusal("out_of_stock", f"That variant of {old.title} {left}.")
            price = self.prices.unit_price(listing, variant)
            if price.currency != self.order.currency:
                raise Refusal("not_on_sale", f"{old.title} is now sold in another currency.")
            swaps.append((old, OrderLine.of(listing, variant, item.quantity, price)))
        return swaps, Money.total((new.total - old.total for old, new in swaps), self.order.currency)

    def _pay(self, method: str, amount: Money) -> Line:
        """Charge now, or below zero refund."""
        line = self._money_line("paid", method, amount)
        saved = saved_method(self.profile, method)
        if saved and saved.kind == "gift_card":
            saved.balance = (saved.balance or amount * 0) - amount
        if moved := line.charge or line.refund:
            kind: Literal["charge", "refund"] = "charge" if line.charge else "refund"
            self.order.payments.append(Payment(kind=kind, amount=moved, method=method, at=self.now))
        return line

    def _promise(
        self,
        kind: Literal["return", "exchange"],
        method: str,
        amount: Money,
        old: Sequence[OrderLine],
        new: Sequence[OrderLine],
    ) -> Line:
        back, out = ([line.variant_id for line in side for _ in range(line.quantity)] for side in (old, new))
        self.order.after_sale = AfterSale(
            kind=kind, variant_ids=back, new_variant_ids=out, method=method, amount=amount, at=self.now
        )
        return self._money_line("paid, once settled", method, amount)

    def _money_line(self, name: str, method: str, amount: Money) -> Line:
        """Refuses what the method cannot pay or take."""
        saved, nothing = saved_method(self.profile, method), amount * 0
        if saved is None and amount > nothing:
            raise Refusal("unknown_payment_method", "Choose a saved payment method for the difference.")
        if saved and saved.kind == "gift_card":
            balance = saved.balance or nothing
            if balance.currency != amount.currency:
                raise Refusal("other_currency", f"{saved.label} is not in {amount.currency}.")
            if balance < amount:
                raise Refusal("low_balance", f"{saved.label} holds {balance}, which does not cover {amount}.")
        before = net_paid(self.order).get(method, nothing)
        return Line(
            target=f"order:{self.order.id}/method:{method}",
            field=name,
            label=method_label(self.profile, method),
            before=before,
            after=before + amount,
            charge=amount if amount > nothing else None,
            refund=-amount if amount < nothing else None,
        )

    def _item_lines(self, swaps: Sequence[tuple[OrderLine, OrderLine | None]]) -> list[Line]:
        return [
            Line(
                target=f"order:{self.order.id}/item:{position}",
                field="item",
                label=old.title,
                before=_spell(old),
                after=_spell(new) if new else "returned",
            )
            for position, (old, new) in enumerate(swaps)
        ]

    def _become(self, status: OrderStatus) -> Line:
        before, self.order.status = self.order.status, status
        return self._line("status", before, status.replace("_", " "))

    def _line(self, name: str, before: str | None = None, after: str | None = None) -> Line:
        label = f"Order {self.order.number}"
        return Line(target=f"order:{self.order.id}", field=name, label=label, before=before, after=after)

    def _preview(self, title: str, lines: list[Line], note: str | None = None) -> Preview:
        customer = f"shopper:{self.order.customer_id}"
        return Preview(
            title=title.format(self.order.number), lines=lines, note=note, customer=customer, idempotent=True
        )


def _spell(line: OrderLine) -> str:
    return " ".join(filter(None, [f"{line.quantity} ×", variant_title(line), f"at {line.unit_price}"]))
