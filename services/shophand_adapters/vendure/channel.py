"""A channel's currency and tax basis. Every amount crosses between Vendure and `Money` here."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from shophand.errors import Refusal
from shophand.money import Money

Json = dict[str, Any]

QUERY = """{
  activeChannel { defaultCurrencyCode defaultLanguageCode pricesIncludeTax }
  globalSettings { trackInventory outOfStockThreshold serverConfig { moneyStrategyPrecision } }
}"""
_LARGEST = 2**31 - 1  # Vendure's default column for money.


@dataclass(frozen=True)
class Channel:
    currency: str
    language: str
    precision: int
    """Vendure keeps this many decimals in every currency, so 500 yen are 50000."""
    lists_with_tax: bool
    """Whether the prices that staff enter include tax."""
    shows_tax: bool
    """Whether the prices that shoppers see do."""
    tracks_stock: bool
    stock_threshold: int

    @classmethod
    def of(cls, answer: Json, *, add_tax: bool) -> "Channel":
        channel, settings = answer["activeChannel"], answer["globalSettings"]
        return cls(
            currency=channel["defaultCurrencyCode"],
            language=channel["defaultLanguageCode"],
            precision=settings["serverConfig"]["moneyStrategyPrecision"],
            lists_with_tax=channel["pricesIncludeTax"],
            shows_tax=channel["pricesIncludeTax"] or add_tax,
            tracks_stock=settings["trackInventory"],
            stock_threshold=settings["outOfStockThreshold"],
        )

    def money(self, units: int, currency: str | None = None) -> Money:
        return Money.of(1, currency or self.currency) * Decimal(units).scaleb(-self.precision)

    def units(self, price: Money) -> int:
        """Refuses what Vendure would take and store as something else."""
        if price.currency != self.currency:
            raise Refusal("invalid_input", f"price: this shop's currency is {self.currency}")
        units = price.amount.scaleb(self.precision)
        if units != int(units):
            raise Refusal("invalid_input", f"price: this shop keeps only {self.precision} decimals")
        if not 0 < units <= _LARGEST:
            raise Refusal("invalid_input", f"price: must be above zero and at most {self.money(_LARGEST)}")
        return int(units)

    def listed(self, thing: Json, field: str = "price") -> Money:
        """The amount as staff enter it. `thing` has both the field and its `WithTax` twin."""
        return self.money(thing[f"{field}WithTax" if self.lists_with_tax else field])

    def shown(self, thing: Json, field: str = "price") -> Money:
        """The amount as shoppers see it."""
        return self.money(thing[self.shown_field(field)])

    def shown_field(self, field: str) -> str:
        return f"{field}WithTax" if self.shows_tax else field
