"""Holding seats, and staging their purchase."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from shophand.backend.contract import Nothing
from shophand.clock import now
from shophand.errors import Refusal, explain
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING, stage
from shophand_agent.tools import SHOPPER, Args, Presentation, Toolkit, tool
from shophand_agent.words import Line
from shophand_packs.ticketing.cards import HoldsCard, HoldTile
from shophand_packs.ticketing.contract import (
    MOST_IN_A_HOLD,
    PURCHASE,
    BoxOffice,
    Hold,
    HoldId,
    HoldSeats,
    Quantity,
    SeatHolding,
    SeatName,
)
from shophand_packs.ticketing.tools.events import SectionRef, billing, seat_price

HOLD = Kind("hd", "hold")

_FOR_BUYERS: dict[str, Any] = {"roles": SHOPPER, "signed_in": True, "button": True}


class Wish(Args):
    section: SectionRef
    quantity: Quantity | None = None
    """For the best seats together"""
    seats: list[SeatName] = Field(default_factory=list, max_length=MOST_IN_A_HOLD)
    """Or exactly these, such as C7"""


class OneHold(Args):
    hold: Annotated[Ref, RefTo(HOLD)]


def _shown(turn: ToolContext, holds: Sequence[Hold], note: str | None = None) -> Result:
    tiles = [
        HoldTile(
            ref=turn.refs.issue(HOLD(it.id)),
            event=billing(turn, it.show),
            price=seat_price(it.price),
            total=it.total,
            can_buy=it.state == "held" and stage_ticket_purchase.name in turn.tools,
            **it.model_dump(include={"section", "seats", "state", "until"}),
        )
        for it in holds
    ]
    told = [
        {"ref": HOLD(it.id), "title": it.show.title, "section": it.section, "seats": " ".join(it.seats)}
        | {"total": it.total, "state": it.state, "minutes_left": _minutes_left(it)}
        for it in holds
    ]
    return Result({"holds": told}, note, HoldsCard(holds=tiles) if tiles else None, settled=bool(tiles))


def _minutes_left(hold: Hold) -> int | None:
    return max(round((hold.until - now()).total_seconds() / 60), 0) if hold.state == "held" else None


@tool(**_FOR_BUYERS, writes=True, needs=("ticketing_holding",), progress=Line("Holding seats", "Бронирую"))
async def hold_seats(turn: ToolContext, args: Wish) -> Result:
    """Hold seats for some minutes, and show the hold. It costs nothing, but keeps them from others."""
    show, section = args.section.ids
    try:
        wish = HoldSeats(show=show, section=section, quantity=args.quantity, seats=args.seats)
    except ValidationError as error:
        raise Refusal("bad_arguments", explain(error)) from None
    return _shown(turn, [await turn.call(SeatHolding.hold, wish)], "They are held, not bought.")


@tool(**_FOR_BUYERS, writes=True, needs=("ticketing_holding",))
async def release_hold(turn: ToolContext, args: OneHold) -> Result:
    """Give up a hold."""
    return _shown(turn, [await turn.call(SeatHolding.release, HoldId(hold=args.hold.id))])


@tool(**_FOR_BUYERS, needs=("ticketing",))
async def present_tickets(turn: ToolContext, args: Presentation) -> Result:
    """Show this person's holds and tickets, from every conversation."""
    return _shown(turn, (await turn.call(BoxOffice.holds, Nothing())).holds)


@tool(**_FOR_BUYERS, writes=True, needs=(PURCHASE.capability,), progress=STAGING)
async def stage_ticket_purchase(turn: ToolContext, args: OneHold) -> Result:
    """Stage buying a hold's seats. The shopper confirms on the card, before the hold runs out."""
    return await stage(turn, PURCHASE, HoldId(hold=args.hold.id))


HOLDS = Toolkit(
    [hold_seats, release_hold, present_tickets, stage_ticket_purchase],
    prompts={"shopper": Path(__file__).with_name("shopper.md")},
)
