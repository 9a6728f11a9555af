"""Where an order goes."""

from pydantic import Field

from shophand.events.base import Payload


class Address(Payload):
    line1: str = Field(min_length=1, max_length=200)
    line2: str = Field(default="", max_length=200)
    city: str = Field(min_length=1, max_length=100)
    region: str = Field(default="", max_length=100)
    """The state, province or county."""
    postal_code: str = Field(default="", max_length=20)
    country: str = Field(min_length=2, max_length=60)

    def __str__(self) -> str:
        parts = (self.line1, self.line2, self.city, f"{self.region} {self.postal_code}".strip(), self.country)
        return ", ".join(part for part in parts if part)
