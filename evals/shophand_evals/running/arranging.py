"""Brings a shop to a case's starting state."""

from dataclasses import replace
from datetime import timedelta

from shophand.backend.cart import CartEditing, EditCart
from shophand.backend.catalog import Catalog, Product, SearchQuery
from shophand.clock import new_id, now
from shophand.events.conversation import Page
from shophand.memory.facts import FACTS, Fact, Source
from shophand.switches import SWITCHES, Rollout
from shophand_evals.casebook.case import Case, EarlierTurn, Learned, PageAt, PinnedRelease, ShopData
from shophand_evals.casebook.names import says
from shophand_evals.reports.results import Halt
from shophand_evals.running.players import Player
from shophand_evals.running.visit import Visit

_FACTS_AGE = timedelta(days=7)


async def arrange(visit: Visit, case: Case) -> None:
    if case.shop:
        await _alter(visit, case.shop)
    if case.release or case.tools is not None:
        role, pinned = visit.actor.role, case.release or PinnedRelease()
        release = await visit.exchange.services.pin(visit.shop, role, pinned, case.tools)
        await _switch(visit, rollout=Rollout(baseline={role: release}, share=0).model_dump())
    await visit.runtime.store.of(FACTS, visit.shop).insert(
        *(_fact(it).document(visit.actor.person) | {"hidden": False} for it in case.memory)
    )
    for name, quantity in case.cart.items():
        await _put_in_cart(visit, name, quantity)
    for other in case.elsewhere:
        await _replay(replace(visit, actor=other.person or visit.actor, conversation=new_id()), other)
    for turn in case.history:
        await _replay(visit, turn)
    if case.meanwhile:
        await _alter(visit, case.meanwhile)


async def page_of(visit: Visit, page: PageAt | None) -> Page | None:
    if page and page.product:
        return Page(kind="product", id=(await _product(visit, page.product)).id)
    return page and Page(**page.model_dump(exclude={"product"}))


async def _replay(visit: Visit, turn: EarlierTurn) -> None:
    await visit.say(Player(turn.user, visit.today, turn.assistant), await page_of(visit, turn.page))
    if turn.decide:
        await visit.decide(turn.decide)


async def _alter(visit: Visit, data: ShopData) -> None:
    await visit.exchange.services.alter(visit.shop, data)
    if switches := data.model_dump(include={"tools_off", "writes_off"}, exclude_unset=True):
        await _switch(visit, **switches)


async def _switch(visit: Visit, **fields: object) -> None:
    await visit.runtime.store.of(SWITCHES, visit.shop).update_one({}, {"$set": fields}, upsert=True)
    await visit.runtime.switches.refresh()


def _fact(learned: Learned) -> Fact:
    return Fact(
        id=new_id(),
        source=Source(quote=learned.quote or learned.value),
        said_at=now() - _FACTS_AGE,
        expires_at=now() + _FACTS_AGE,
        **learned.model_dump(include={"key", "value", "category", "cues"}),
    )


async def _product(visit: Visit, title: str) -> Product:
    found = (await visit.call(Catalog.search, SearchQuery(query=title, limit=50))).products
    fitting = [it for it in found if it.title == title] or [it for it in found if says(it.title, title)]
    if len(fitting) != 1:
        raise Halt("error", f"{title!r} is in the titles of {len(fitting)} products, and must be in one.")
    return fitting[0]


async def _put_in_cart(visit: Visit, name: str, quantity: int) -> None:
    title, _, options = name.partition("|")
    product = await _product(visit, title)
    variants = [it for it in product.variants if it.title == options] or [
        it for it in product.variants if not options or says(it.title, options)
    ]
    if len(variants) != 1:
        known = "; ".join(it.title for it in product.variants)
        raise Halt("error", f"cart: {name!r} fits {len(variants)} variants. They are: {known}")
    edit = EditCart(product_id=product.id, variant_id=variants[0].id, mode="set", quantity=quantity)
    edited = await visit.call(CartEditing.edit, edit)
    if edited.cart.quantity_of(edit.variant_id) != quantity:
        raise Halt("error", f"cart: the shop did not take {quantity} of {name!r}. {edited.problem or ''}")
