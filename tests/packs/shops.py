"""A shop with one of our packs, on the real agent, adapters and approval service."""

from contextlib import asynccontextmanager

import shophand_approval.service
from shophand.changes.client import ApprovalClient
from shophand.changes.decisions import Decision, sign
from shophand.changes.ledger import CHANGES
from shophand_cli.groundwork import seed_packs
from shophand_evals.standin import Call, Demo, Reply
from tests.support.agent import ANN, open_shop
from tests.support.servers import SECRET
from tests.support.waiting import eventually


@asynccontextmanager
async def pack_shop(settings, model, pack):
    settings = settings.changed(shops={"demo": {"packs": [pack]}}, approval={"keys": {"gateway": SECRET}})
    async with open_shop(settings, model, listings=[], services=[shophand_approval.service.start]) as shop:
        await seed_packs(shop.store, settings, shop.id)
        model.driver = Demo()
        yield shop


async def call(shop, tool, actor=ANN, conversation="c1", **arguments):
    """The model makes one call. Returns what it was told, and the last card."""
    answer = await shop.ask(
        "Go on.", Reply(Call(tool, arguments)), "Done.", actor=actor, conversation=conversation
    )
    return shop.result(tool).data, (answer.cards or [None])[-1]


async def approve(shop, card, by=ANN):
    """Returns the change as stored, once it has ended."""
    approval = shop.runtime.settings.approval
    decision = Decision(
        shop=shop.id, change=card["change"], digest=card["digest"], verdict="approve", by=by, apply=True
    )
    await ApprovalClient(shop.bus, approval).ask(sign(decision, "gateway", approval.keys["gateway"]))
    changes = shop.store.of(CHANGES, shop.id)
    ended = {"_id": card["change"], "status": {"$nin": ["pending", "approved", "applying"]}}
    await eventually(lambda: changes.find_one(ended))
    return await changes.find_one(ended)
