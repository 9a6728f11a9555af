"""Settings for the approval service: who approves what, and the limits that no approval lifts.

Amounts are in the currency of the change.
"""

from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, SecretStr, model_validator

from shophand.errors import Refusal
from shophand.settings.currencies import SCALES
from shophand.settings.section import Seconds, Section, Slug

DAY = 86_400
DEFAULT_DOLLARS = {"campaign_budget": 10_000, "campaign_budget_added": 20_000, "refunds_per_customer": 25_000}

Amount = Annotated[Decimal, Field(ge=0, lt=10**15)]
Percent = Annotated[Decimal, Field(ge=0, lt=100)]
Period = Annotated[float, Field(gt=0, le=366 * DAY)]


class Policy(Section):
    """What one kind of change needs. A shopper's own change always needs that shopper's confirmation too."""

    action: Literal["refuse", "auto", "require"] | None = None
    """By default a change that staff ask for requires an approver, and a shopper's requires no staff."""
    role: str | None = None
    """The permission that an approver must hold. The default is the kind's own, usually `approve`."""
    auto_max_lines: PositiveInt | None = None
    """With `auto`: the most lines in one change."""
    auto_max_percent: Percent | None = None
    """With `auto`: how far automatic changes may move one amount within the window."""
    auto_max_impact: Amount | None = None
    """With `auto`: the most money that automatic changes may move within the window, per shop or shopper."""
    second_approver_above: Amount | None = None
    """Moving more money, or an unknown amount, needs a second approver who did not ask for the change."""

    @model_validator(mode="after")
    def _auto_has_bounds(self) -> Self:
        bounded = (self.auto_max_lines, self.auto_max_percent, self.auto_max_impact) != (None, None, None)
        if (self.action == "auto") != bounded:
            raise ValueError(
                'action = "auto" goes with one or more of auto_max_lines, auto_max_percent, auto_max_impact'
            )
        return self


class Limits(Section):
    window: Period = 7 * DAY
    """Seconds over which changes add up."""
    max_lines: int = Field(default=1000, ge=1, le=5000)
    """Lines in one change."""
    price_move_percent: Percent = Decimal(20)
    """How far a price may move from where it stood at the window's start."""
    price_floor: Amount = Decimal(0)
    """The least that anything may sell for after discounts, beside each item's own floor."""
    min_margin_percent: Percent = Decimal(0)
    """The least margin after discounts, where the cost is known. With 0, nothing sells below cost."""
    stacked_discount_percent: Percent = Decimal(40)
    """Promotions and the window's price cuts together."""
    restock_units: PositiveInt = 1000
    """Units added to or taken from one variant within the window."""
    campaign_budget: Amount | None = None
    """The budget of one campaign. The default is about 10,000 US dollars, in the change's currency."""
    campaign_budget_added: Amount | None = None
    """Budget added to all campaigns within the window. The default is about 20,000 US dollars."""
    refunds_per_customer: Amount | None = None
    """Refunded to one customer within the window. The default is about 25,000 US dollars."""
    protected_fields: tuple[str, ...] = ("legal",)
    """Fields that no change may touch. `*` matches anything, as in `attributes.*`."""
    other: dict[Slug, Amount] = Field(default_factory=dict)
    """The limits that other kinds of change declare, by name."""

    def most(self, name: str, currency: str, dollars: int | None = None) -> Decimal:
        """A limit on money as it is set, else its default in this currency. Raises `Refusal` if there is none.

        For a limit in `other`, `dollars` is the default.
        """
        own = name in DEFAULT_DOLLARS
        given: Decimal | None = getattr(self, name) if own else self.other.get(name)
        if given is not None:
            return given
        if currency not in SCALES:
            key = f"approval.limits.{name}" if own else f"approval.limits.other.{name}"
            raise Refusal(
                "limit_not_set", f"There is no default limit in {currency}. The shop must set {key}."
            )
        return (DEFAULT_DOLLARS[name] if dollars is None else dollars) * SCALES[currency]


class Rules(Section):
    policy: dict[Slug, Policy] = Field(default_factory=dict)
    """By kind of change."""
    limits: Limits = Limits()
    uis: tuple[Slug, ...] | None = None
    """The names in `approval.keys` whose decisions count. The default is all of them."""

    def policy_of(self, kind: str) -> Policy:
        return self.policy.get(kind) or Policy()


class ApprovalSettings(Rules):
    keys: dict[Slug, Annotated[SecretStr, Field(min_length=32)]] = Field(default_factory=dict)
    """Each approval UI's key for signing decisions, by name; ours is `gateway`. Never give the agent one."""
    shops: dict[Slug, Rules] = Field(default_factory=dict)
    """One shop's own policies, limits and UIs, over those above."""
    expires_after: Period = DAY
    """Seconds in which a change can be approved and applied, from its staging or its scheduled time."""
    max_schedule: Period = 90 * DAY
    """The most seconds ahead that a change can be scheduled."""
    max_open: PositiveInt = 200
    """Unfinished changes that one person may have."""
    backend_timeout: Seconds = 20
    """Seconds to wait for a preview or for one batch to be written."""
    sweep_every: Seconds = 1
    """Seconds between looks for changes that are due or have expired."""

    def keys_for(self, shop: str) -> dict[str, SecretStr]:
        uis = self.rules_of(shop).uis
        return {ui: key for ui, key in self.keys.items() if uis is None or ui in uis}

    def rules_of(self, shop: str) -> Rules:
        return self._rules_by_shop.get(shop, self)

    @cached_property
    def _rules_by_shop(self) -> dict[str, Rules]:
        merged = {}
        for shop, own in self.shops.items():
            limits = own.limits.model_dump(exclude_unset=True) | {
                "other": self.limits.other | own.limits.other
            }
            merged[shop] = Rules(
                policy=self.policy | own.policy,
                limits=self.limits.model_copy(update=limits),
                uis=self.uis if own.uis is None else own.uis,
            )
        return merged
