"""The order to erase a person."""

from typing import Annotated, Literal

from pydantic import Field

from shophand.events.base import Event, Topic

MAX_FORMER_GUESTS = 1000

Person = Annotated[str, Field(pattern=r"^(shopper|staff|guest):[^\x00-\x1f\x7f]+$", max_length=210)]


class PersonErased(Event):
    """Every service that stores anything of this person erases it, and keeps a tombstone."""

    type: Literal["person.erased"] = "person.erased"
    person: Person
    """Such as `shopper:42`."""
    former_guests: list[Person] = Field(default_factory=list, max_length=MAX_FORMER_GUESTS)
    """Who they were before signing in, such as `guest:9f3c`."""

    @property
    def people(self) -> list[str]:
        return [self.person, *self.former_guests]


ERASED: Topic[PersonErased] = Topic(
    "person.erased",
    "Orders to erase a person, for every service that stores anything of theirs",
    (PersonErased,),
    lambda event: event.person,
    "person",
)
