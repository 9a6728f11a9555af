"""What is left of an erased person: under a pseudonym, when it was asked for and when each service was done.

Each service writes a collection of its own. Having one is what makes it a service that an erasure waits for.
"""

from shophand.clock import derived_id
from shophand.store import Store, Table

ORDERS = Table("erasure_orders")
"""The latest order for each person. A gateway writes it."""

ALIAS_PREFIX = "erased-"
JOINED = "joined"
_PREFIX = "tombstones."


def pseudonym(shop: str, person: str) -> str:
    """It cannot be read back, but whoever guesses the id can confirm the guess."""
    return derived_id("erased", shop, person)


def tombstones_of(service: str) -> Table:
    return Table(_PREFIX + service)


async def joined_services(store: Store) -> list[str]:
    listed = await store.command("listCollections", nameOnly=True, authorizedCollections=True)
    names = sorted(it["name"] for it in listed["cursor"]["firstBatch"] if it["name"].startswith(_PREFIX))
    return [
        name.removeprefix(_PREFIX)
        for name in names
        if await store.across_shops(Table(name)).find_one({"_id": JOINED})
    ]


def alias(shop: str, person: str) -> str:
    """The id that takes theirs on a record that must be kept, such as an order or a refund."""
    return ALIAS_PREFIX + pseudonym(shop, person)


def aliased(shop: str, person: str) -> str:
    """The same with their role, as in `shopper:erased-…`."""
    return f"{person.partition(':')[0]}:{alias(shop, person)}"
