"""Who is speaking. A gateway vouches for it; no model and no message body can change it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Role = Literal["shopper", "staff"]
Name = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]+$", max_length=200)]


class Actor(BaseModel):
    """A person within one shop."""

    model_config = ConfigDict(frozen=True)

    id: Name = Field(description="The shop's own id for this person, or a random one for a guest")
    role: Role = "shopper"
    guest: bool = Field(default=False, description="An anonymous visitor")
    permissions: tuple[Name, ...] = Field(default=(), description="What staff may see and do; * is all")
    region: Name | None = None
    seller: Name | None = Field(default=None, description="On a marketplace, the seller that staff work for")
    former_guest: Name | None = Field(default=None, description="The guest id held before signing in")
    cart: Name | None = Field(default=None, description="The storefront's own cart, if it attached one")

    @property
    def person(self) -> str:
        """The key of everything that belongs to this person, such as `shopper:42` or `guest:9f3c`."""
        return f"{'guest' if self.guest else self.role}:{self.id}"

    @property
    def people(self) -> tuple[str, ...]:
        """Every key of theirs, counting the one from before signing in."""
        was_guest = self.role == "shopper" and self.former_guest is not None
        return (self.person, f"guest:{self.former_guest}") if was_guest else (self.person,)

    def owns(self, person: str) -> bool:
        return person in self.people

    def may(self, permission: str) -> bool:
        return self.role == "staff" and not self.guest and bool({permission, "*"} & set(self.permissions))
