"""A gateway's part in an erasure: order it, and report which services are done."""

import orjson
from pydantic import AwareDatetime

from shophand.conversations import CONVERSATIONS, STEPS
from shophand.erasure.tombstones import ORDERS, joined_services, pseudonym, tombstones_of
from shophand.events.base import Payload
from shophand.events.erasure import ERASED, MAX_FORMER_GUESTS, PersonErased
from shophand.identity import Actor
from shophand.runtime import Runtime
from shophand.store import Store


class ServiceProgress(Payload):
    service: str
    done_at: AwareDatetime | None
    """Null until it has erased its part."""


class ErasureProgress(Payload):
    id: str
    requested_at: AwareDatetime
    done: bool
    """Whether every service is done. What the person says before then may be erased too."""
    services: list[ServiceProgress]


async def order_erasure(runtime: Runtime, shop: str, actor: Actor) -> None:
    """Returns once the order cannot be lost. After an `Outage`, order again."""
    store = runtime.store
    order = PersonErased(
        shop=shop, person=actor.person, former_guests=await former_guests(store, shop, actor)
    )
    record = {"id": order.id, "requested_at": order.time, "services": await joined_services(store)}
    await runtime.bus.publish(ERASED, order)
    records = [({"_id": pseudonym(shop, person)}, {"$set": record}) for person in order.people]
    await store.of(ORDERS, shop).update_each(records, upsert=True)


async def erasure_progress(store: Store, shop: str, person: str) -> ErasureProgress | None:
    """Of the person's latest erasure, if there was one."""
    theirs = {"_id": pseudonym(shop, person)}
    order = await store.of(ORDERS, shop).find_one(theirs)
    if order is None:
        return None
    services = []
    for service in order["services"]:
        reached = theirs | {"requested_at": {"$gte": order["requested_at"]}}
        stone = await store.of(tombstones_of(service), shop).find_one(reached)
        services.append(ServiceProgress(service=service, done_at=stone["done_at"] if stone else None))
    done = all(service.done_at for service in services)
    return ErasureProgress(id=order["id"], requested_at=order["requested_at"], done=done, services=services)


async def former_guests(store: Store, shop: str, actor: Actor) -> list[str]:
    """Who the person was before signing in: by today's token, and by those behind their stored turns."""
    conversations = await store.of(CONVERSATIONS, shop).distinct("id", {"person": actor.person})
    with_a_guest = {"conversation": {"$in": conversations}, "claim": {"$regex": '"(former_)?guest":(true|")'}}
    actors = [actor]
    async for step in store.of(STEPS, shop).scan(with_a_guest, projection=["claim"]):
        actors.append(Actor.model_validate(orjson.loads(step["claim"])["actor"]))
    guests = (
        it.person if it.guest else f"guest:{it.former_guest}" for it in actors if it.guest or it.former_guest
    )
    return [guest for guest in dict.fromkeys(guests) if guest != actor.person][:MAX_FORMER_GUESTS]
