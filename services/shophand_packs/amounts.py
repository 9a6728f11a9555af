"""The arguments of a staff tool that reprices."""

from decimal import Decimal
from typing import Self

from pydantic import Field, model_validator

from shophand_agent.toolkits.merchant.staging import Staged, require_one


class Repricing(Staged):
    percent: Decimal | None = Field(default=None, gt=-100, le=1000)
    """10 raises by a tenth, and -10 lowers"""
    price: Decimal | None = Field(default=None, gt=0, lt=10**9)
    """Or the new amount itself"""

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        require_one(self, "percent", "price")
        return self
