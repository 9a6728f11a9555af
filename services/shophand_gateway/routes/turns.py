"""Post a turn, take up its stream again, or stop it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response

from shophand.clock import Id
from shophand.events.conversation import CONTROL, TURNS, CancelRequested
from shophand.tokens import Identity
from shophand_gateway.access import Anyone, Requires, address_of, own, own_or_new
from shophand_gateway.context import Wired, context_of
from shophand_gateway.errors import not_found
from shophand_gateway.run_input import RunInput
from shophand_gateway.streaming.answer import NO_CURSOR
from shophand_gateway.streaming.relay import Relay
from shophand_gateway.streaming.response import STREAMS, EventStream, take_seat

router = APIRouter(prefix="/v1", tags=["Turns"])

Cursor = Annotated[
    str | None,
    Header(
        alias="Last-Event-ID", pattern=r"^[0-9.-]{0,40}$", description="The `id` of the last event received"
    ),
]


@router.post("/turns", **STREAMS)
async def post_turn(
    request: Request,
    who: Annotated[Identity, Depends(Requires(counted=False))],
    run: RunInput,
    cursor: Cursor = None,
) -> Response:
    """Send a message or press a button, and stream the answer. After a 200 the turn cannot be lost."""
    context, address = context_of(request), address_of(request)
    take_seat(request, who)
    relay = Relay(context, who, run.thread_id)
    if relay.was_just_answered():
        await context.rates.turn(who, address)
    else:
        await asyncio.gather(context.rates.turn(who, address), own_or_new(context, who, run.thread_id))
    if not relay.has_heard_of(run.run_id):
        await context.runtime.bus.publish(TURNS, run.event(who, address))
    return EventStream(request, relay.turn(run.run_id, cursor or None))


@router.get("/conversations/{conversation}/turns/{turn}/events", **STREAMS)
async def resume_turn(
    request: Request, context: Wired, who: Anyone, conversation: Id, turn: Id, cursor: Cursor = None
) -> Response:
    """Stream a turn from a cursor, or from a snapshot. One that the agent has not taken is not found."""
    take_seat(request, who)
    relay = Relay(context, who, conversation)
    _, stored = await asyncio.gather(own(context, who, conversation), relay.record(turn))
    if stored is None and not relay.has_heard_of(turn):
        raise not_found("turn")
    return EventStream(request, relay.turn(turn, cursor or NO_CURSOR, stored))


@router.post("/conversations/{conversation}/turns/{turn}/cancel", status_code=202, response_class=Response)
async def cancel_turn(context: Wired, who: Anyone, conversation: Id, turn: Id) -> None:
    """Ask for a running or waiting turn to stop. Its stream says how it ended."""
    await own_or_new(context, who, conversation)
    cancel = CancelRequested(shop=who.shop, conversation=conversation, actor=who.actor, turn=turn)
    await context.runtime.bus.publish(CONTROL, cancel)
