"""Vendure's promotions, and the least that they make of a price.

Each discount on a line is a share of the list price, so two of 20% take 40%. A cart takes any number of
coupons. Conditions are taken to be met, so that a limit errs on the safe side.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cached_property

import orjson

from shophand.clock import now
from shophand.errors import Refusal
from shophand.money import Money
from shophand_adapters.vendure.channel import Json
from shophand_adapters.vendure.client import Client
from shophand_adapters.vendure.variants import Stocked

MAX_UNFINISHED = 1000
FOREVER = datetime.max.replace(tzinfo=UTC)
BY_VARIANT, HAS_VARIANT = "products_percentage_discount", "contains_products"
MARK = "Shophand promotion "
"""The description of a promotion made here is this and its id, by which a lost write is found again."""
THEIRS = "vendure-"
"""The id of any other promotion is this and Vendure's."""

_BY_FACET = "facet_based_discount"
_PRICED = {BY_VARIANT, _BY_FACET, "order_line_fixed_discount", "order_percentage_discount"}
_RULES = "{ code args { name value } }"
_PROMOTIONS = f"""query($filter: PromotionFilterParameter, $skip: Int, $take: Int) {{
  page: promotions(options: {{filter: $filter, skip: $skip, take: $take, sort: {{createdAt: ASC}}}}) {{
    totalItems
    items {{
      id name description enabled createdAt startsAt endsAt couponCode usageLimit
      conditions {_RULES} actions {_RULES}
    }}
  }}
}}"""


@dataclass(frozen=True)
class Rule:
    """An action or a condition."""

    code: str
    args: dict[str, str]

    @classmethod
    def of(cls, raw: Json) -> "Rule":
        return cls(raw["code"], {it["name"]: it["value"] for it in raw["args"]})

    @classmethod
    def over(cls, code: str, variants: Iterable[str], **args: str) -> "Rule":
        return cls(code, args | {"productVariantIds": orjson.dumps(list(variants)).decode()})

    @cached_property
    def ids(self) -> frozenset[str]:
        listed = self.args.get("productVariantIds") or self.args.get("facets") or "[]"
        return frozenset(map(str, orjson.loads(listed)))

    @property
    def discount(self) -> Decimal:
        return Decimal(self.args.get("discount") or 0)

    def as_input(self) -> Json:
        return {"code": self.code, "arguments": [{"name": k, "value": v} for k, v in self.args.items()]}


@dataclass(frozen=True)
class Deal:
    id: str
    name: str
    starts: datetime
    ends: datetime
    code: str | None
    actions: Sequence[Rule]
    conditions: Sequence[Rule]
    max_uses: int | None = None
    """Orders that may be placed with it."""
    vendure_id: str = ""
    enabled: bool = True

    @classmethod
    def of(cls, raw: Json) -> "Deal":
        ours = raw["description"].startswith(MARK)
        return cls(
            id=raw["description"].removeprefix(MARK) if ours else THEIRS + raw["id"],
            name=raw["name"],
            starts=datetime.fromisoformat(raw["startsAt"] or raw["createdAt"]),
            ends=datetime.fromisoformat(raw["endsAt"]) if raw["endsAt"] else FOREVER,
            code=raw["couponCode"] or None,
            actions=[Rule.of(it) for it in raw["actions"]],
            conditions=[Rule.of(it) for it in raw["conditions"]],
            max_uses=raw["usageLimit"],
            vendure_id=raw["id"],
            enabled=raw["enabled"],
        )

    @property
    def is_unconditional(self) -> bool:
        """Whether buying a discounted variant is all that it takes, a coupon aside."""
        return all(
            (it.code, it.args.get("minimum")) == (HAS_VARIANT, "1")
            and all(action.code == BY_VARIANT and action.ids <= it.ids for action in self.actions)
            for it in self.conditions
        )

    @property
    def is_plain(self) -> bool:
        """A percentage off some variants until a date: the one kind that Shophand can describe and end."""
        return (
            [it.code for it in self.actions] == [BY_VARIANT] and self.is_unconditional and self.ends < FOREVER
        )

    @property
    def is_unpriced(self) -> bool:
        """Whether what it takes off one unit depends on the rest of the cart, or on the shop's own code."""
        return any(it.code not in {*_PRICED, "free_shipping"} for it in self.actions)

    def bears_on(self, variant: Stocked) -> bool:
        return any(_covers(action, variant) for action in self.actions)

    def has_code(self, code: str) -> bool:
        return (self.code or "").casefold() == code.casefold()


def _covers(action: Rule, variant: Stocked) -> bool:
    if action.code == BY_VARIANT:
        return variant.id in action.ids
    if action.code == _BY_FACET:
        return action.ids <= variant.facet_values
    return action.code in _PRICED


def go_by_facets(deals: Iterable[Deal]) -> bool:
    """Whether variants must be read with their facets to be priced."""
    return any(action.code == _BY_FACET for deal in deals for action in deal.actions)


def price_with(price: Money, variant: Stocked, deals: Iterable[Deal]) -> Money:
    left, factor = price, Decimal(1)
    for action in (it for deal in deals for it in deal.actions if _covers(it, variant)):
        if action.code == "order_percentage_discount":
            factor *= max(1 - action.discount / 100, Decimal(0))
        elif action.code == "order_line_fixed_discount":
            left -= variant.channel.money(int(action.discount))
        else:
            left -= price * (action.discount / 100)
    return max(left, price * 0) * factor


def lowest(price: Money, variant: Stocked, deals: Iterable[Deal], start: datetime, end: datetime) -> Money:
    """The least that a variant sells for at any moment from `start` to `end`."""
    bearing = [it for it in deals if it.starts < end and start < it.ends and it.bears_on(variant)]
    moments = {start, *(max(it.starts, start) for it in bearing)}
    return min(
        price_with(price, variant, (it for it in bearing if it.starts <= at < it.ends)) for at in moments
    )


def caveats(lists_with_tax: bool, deals: Iterable[Deal]) -> str:
    """What an approver should know about the prices on a card."""
    note = f"Prices {'include' if lists_with_tax else 'exclude'} tax."
    if unpriced := [deal.name for deal in deals if deal.is_unpriced]:
        note += f" These promotions can lower them further and are not counted: {', '.join(unpriced[:10])}."
    return note


async def read_deals(client: Client, where: Json) -> list[Deal]:
    """Oldest first."""
    found, total = await client.every(_PROMOTIONS, MAX_UNFINISHED, filter=where)
    if total > MAX_UNFINISHED:
        raise Refusal(
            "too_many_promotions", f"Vendure has more than {MAX_UNFINISHED:,} promotions running or planned."
        )
    return [Deal.of(it) for it in found]


async def unfinished_deals(client: Client) -> list[Deal]:
    # One that has ended stays enabled. The day's margin is for a database that keeps local time.
    open_ended = [{"endsAt": {"isNull": True}}, {"endsAt": {"after": now() - timedelta(days=1)}}]
    found = await read_deals(client, {"_and": [{"enabled": {"eq": True}}, {"_or": open_ended}]})
    return [deal for deal in found if deal.ends > now()]


async def is_running_coupon(client: Client, code: str) -> bool:
    return any(deal.has_code(code) and deal.starts <= now() for deal in await unfinished_deals(client))
