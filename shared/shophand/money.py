"""Exact amounts that carry their currency."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, total_ordering
from typing import Annotated, Self

from babel import numbers
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


@cache
def minor_unit(currency: str) -> Decimal:
    """The smallest amount of a currency: 0.01 for USD, 1 for JPY, 0.001 for JOD."""
    if not numbers.is_currency(currency):
        raise ValueError(f"{currency[:12]!r} is not a currency code; use an ISO 4217 code such as USD")
    return Decimal(1).scaleb(-numbers.get_currency_precision(currency))


def _known(code: str) -> str:
    minor_unit(code.upper())
    return code.upper()


Currency = Annotated[str, AfterValidator(_known)]


@total_ordering
class Money(BaseModel):
    """An amount that its currency can express. Arithmetic across currencies raises `ValueError`."""

    model_config = ConfigDict(frozen=True)

    amount: Decimal = Field(gt=-(10**15), lt=10**15, description="A decimal string, such as 9.99")
    currency: Currency

    @model_validator(mode="after")
    def _fit_minor_unit(self) -> Self:
        unit = minor_unit(self.currency)
        exact = self.amount.quantize(unit)
        if exact != self.amount:
            raise ValueError(f"{self.amount} is finer than {unit}, the smallest amount of {self.currency}")
        self.__dict__["amount"] = exact + 0  # One spelling per amount, and no negative zero.
        return self

    @classmethod
    def of(cls, amount: Decimal | str | int, currency: str) -> Money:
        return cls.model_validate({"amount": amount, "currency": currency})

    @classmethod
    def from_minor(cls, units: int, currency: str) -> Money:
        return cls.of(units * minor_unit(currency.upper()), currency)

    @classmethod
    def total(cls, amounts: Iterable[Money], currency: str) -> Money:
        zero = cls.of(0, currency)
        return cls.of(sum(map(zero._amount_of, amounts), zero.amount), currency)

    @property
    def minor(self) -> int:
        """The amount in minor units, which is how it is stored and compared in MongoDB."""
        return int(self.amount / minor_unit(self.currency))

    def __mul__(self, factor: Decimal | int) -> Money:
        """The only place where money is rounded: half away from zero, to the minor unit."""
        rounded = (self.amount * factor).quantize(minor_unit(self.currency), ROUND_HALF_UP)
        return Money.of(rounded, self.currency)

    def __add__(self, other: Money) -> Money:
        return Money.of(self.amount + self._amount_of(other), self.currency)

    def __sub__(self, other: Money) -> Money:
        return Money.of(self.amount - self._amount_of(other), self.currency)

    def __neg__(self) -> Money:
        return self * -1

    def __lt__(self, other: Money) -> bool:
        return self.amount < self._amount_of(other)

    def __str__(self) -> str:
        return f"{self.amount} {self.currency}"

    def format(self, locale: str = "en") -> str:
        return numbers.format_currency(self.amount, self.currency, locale=locale.replace("-", "_"))

    def _amount_of(self, other: Money) -> Decimal:
        if other.currency != self.currency:
            raise ValueError(f"cannot mix {self.currency} and {other.currency}")
        return other.amount
