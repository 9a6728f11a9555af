"""Translates between the τ²-bench retail database and ours, and plays the model for one step of a case."""

from datetime import UTC, datetime
from itertools import zip_longest

from shophand.backend.address import Address
from shophand.backend.customer import PaymentMethod, Profile
from shophand.money import Money
from shophand_adapters.builtin.order import Fulfilment, Order, OrderLine, Payment
from shophand_adapters.builtin.order_view import net_paid
from shophand_adapters.builtin.products import Listing, ListingVariant
from shophand_evals.standin import Call, Reply

STATUSES = {
    "pending": "pending",
    "pending (item modified)": "amended",
    "processed": "shipped",
    "delivered": "delivered",
    "cancelled": "cancelled",
    "return requested": "return_requested",
    "exchange requested": "exchange_requested",
}
ADDRESS = {
    "address1": "line1",
    "address2": "line2",
    "city": "city",
    "state": "region",
    "zip": "postal_code",
    "country": "country",
}
TOOLS = {
    "cancel_order": "cancel_order",
    "change_order_address": "change_address",
    "change_default_address": "change_address",
    "change_order_payment": "change_payment",
    "change_order_items": "change_items",
    "return_items": "return_items",
    "exchange_items": "exchange_items",
}
PLACED = datetime(2024, 5, 1, tzinfo=UTC)


def usd(amount):
    return Money.of(f"{amount:.2f}", "USD")


def address(theirs):
    return {ours: theirs[name] for name, ours in ADDRESS.items() if name in theirs}


def their_address(ours):
    return {name: getattr(ours, field) for name, field in ADDRESS.items()}


def listings(db):
    for id_, product in db["products"].items():
        variants = [
            ListingVariant(id=item, options=it["options"], price=usd(it["price"]), in_stock=it["available"])
            for item, it in product["variants"].items()
        ]
        yield Listing(handle=id_, id=id_, title=product["name"], variants=variants)


def profile(user):
    methods = [
        PaymentMethod(
            id=id_,
            kind={"credit_card": "card", "paypal": "wallet"}.get(method["source"], method["source"]),
            label=f"{method['source']} {position}",
            balance=usd(method["balance"]) if "balance" in method else None,
        )
        for position, (id_, method) in enumerate(user["payment_methods"].items())
    ]
    name = " ".join(user["name"].values())
    return Profile(name=name, address=Address(**address(user["address"])), payment_methods=methods)


def order(theirs, prefix):
    lines = [
        OrderLine(
            product_id=item["product_id"],
            variant_id=item["item_id"],
            title=item["name"],
            options=item["options"],
            unit_price=usd(item["price"]),
        )
        for item in theirs["items"]
    ]
    payments = [
        Payment(
            kind="charge" if paid["transaction_type"] == "payment" else "refund",
            amount=usd(paid["amount"]),
            method=paid["payment_method_id"],
        )
        for paid in theirs["payment_history"]
    ]
    return Order(
        id=prefix + theirs["order_id"],
        number=theirs["order_id"],
        customer_id=prefix + theirs["user_id"],
        status=STATUSES[theirs["status"]],
        placed_at=PLACED,
        day=PLACED.date(),
        lines=lines,
        address=Address(**address(theirs["address"])),
        payments=payments,
        fulfilments=[
            Fulfilment(variant_ids=f["item_ids"], tracking=f["tracking_id"]) for f in theirs["fulfillments"]
        ],
    )


def end_of_order(ours):
    end = {
        "status": {status: name for name, status in STATUSES.items()}[ours.status],
        "item_ids": sorted(line.variant_id for line in ours.lines for _ in range(line.quantity)),
        "address": their_address(ours.address),
        "net_paid": {method: str(paid.amount) for method, paid in net_paid(ours).items()},
    }
    if ours.cancel_reason:
        end["cancel_reason"] = ours.cancel_reason
    if asked := ours.after_sale:
        end |= {
            f"{asked.kind}_items": sorted(asked.variant_ids),
            f"{asked.kind}_payment_method_id": asked.method,
        }
        if asked.kind == "exchange":
            end["exchange_new_items"] = sorted(asked.new_variant_ids)
            end["exchange_price_difference"] = str(asked.amount.amount)
    return end


def end_of_customer(ours):
    cards = {method.id: str(method.balance.amount) for method in ours.payment_methods if method.balance}
    return {"default_address": their_address(ours.address), "gift_cards": cards}


class Step:
    """A driver that attempts a step whatever the rules are, with the refs that real results give it.

    Where no result has a ref for something, it passes the raw id, as a careless model would.
    """

    def __init__(self, db, customer, step):
        self.tool, self.args = TOOLS[step["action"]], step["args"]
        self.methods = list(db["users"][customer]["payment_methods"])
        named = {*self.args.get("item_ids", ()), *self.args.get("new_item_ids", ())}
        self.variants = {
            id_: (product["name"], variant)
            for product in db["products"].values()
            for id_, variant in product["variants"].items()
            if id_ in named
        }
        self.lacked_a_ref = False
        self.result = None

    def __call__(self, prompt):
        results = [result for result in prompt.results if not result.synthetic]
        if results and results[-1].name == self.tool:
            self.result = results[-1]
            return "That is all."
        for calls in (self._lookups, self._searches, self._products):
            made = [(result.name, result.input) for result in results]
            if missing := [call for call in calls(results) if call not in made]:
                return Reply(*(Call(name, arguments, deltas=1) for name, arguments in missing))
        assert not any(result.is_error for result in results), results
        return Reply(Call(self.tool, self._arguments(results), deltas=1))

    def _lookups(self, _):
        if "order_id" in self.args:
            yield "find_orders", {"number": self.args["order_id"]}
        if "payment_method_id" in self.args:
            yield "get_profile", {}

    def _wanted(self):
        new = self.args.get("new_item_ids", ())
        return list(dict.fromkeys(self.variants[id_][0] for id_ in new if id_ in self.variants))

    def _searches(self, results):
        held = {item["title"] for item in self._order(results).get("items", ())}
        return [("search_products", {"query": name}) for name in self._wanted() if name not in held]

    def _products(self, results):
        refs = {item["title"]: item["product"] for item in self._order(results).get("items", ())}
        for found in _data(results, "search_products"):
            refs |= {product["title"]: product["ref"] for product in found["products"]}
        return [("get_product", {"product": refs[name]}) for name in self._wanted()]

    def _order(self, results):
        orders = (order for found in _data(results, "find_orders") for order in found["orders"])
        return next((order for order in orders if order["number"] == self.args["order_id"]), {})

    def _ref(self, matches, raw_id):
        if not matches:
            self.lacked_a_ref = True
            return raw_id
        (match,) = matches
        return match["ref"]

    def _arguments(self, results):
        args, order = self.args, self._order(results)
        arguments = address(args) | ({"reason": args["reason"]} if "reason" in args else {})
        if method := args.get("payment_method_id"):
            saved = _data(results, "get_profile")[0]["payment_methods"]
            matches = [it for id_, it in zip(self.methods, saved, strict=True) if id_ == method]
            arguments["payment"] = self._ref(matches, method)
        if "item_ids" in args:
            pairs = zip_longest(args["item_ids"], args.get("new_item_ids", ()))
            arguments["items"] = [self._item(order, old) | self._new(results, new) for old, new in pairs]
        elif "order_id" in args:
            arguments["order"] = self._ref([order] if order else [], args["order_id"])
        return arguments

    def _item(self, order, id_):
        name, variant = self.variants.get(id_, (None, None))
        held = [
            item
            for item in order.get("items", ())
            if item["title"] == name and sorted(item.get("variant", "").split(" / ")) == _values(variant)
        ]
        return {"item": self._ref(held[:1], str(id_))}

    def _new(self, results, id_):
        if self.tool == "return_items":
            return {}
        name, wanted = self.variants.get(id_, (None, None))
        matches = [
            variant
            for product in _data(results, "get_product")
            if product["title"] == name
            for variant in product["variants"]
            if (variant.get("options", {}), variant["price"])
            == (wanted["options"], str(usd(wanted["price"])))
        ]
        return {"to": self._ref(matches, str(id_))}


def _values(variant):
    return sorted(" / ".join(variant["options"].values()).split(" / "))


def _data(results, tool):
    return [result.data for result in results if result.name == tool]
