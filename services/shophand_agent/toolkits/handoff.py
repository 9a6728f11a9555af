"""Handing a shopper to a specialist or to staff. The tools exist only in a shop that has someone to hand to."""

from pydantic import Field

from shophand.clock import now
from shophand.conversations import Conversations, Handoff
from shophand.errors import Refusal
from shophand.fencing import clean
from shophand.settings.shops import PERSON
from shophand_agent.context import ToolContext
from shophand_agent.counterpart import SPECIALIST, SUMMARY, handoff_card, list_in_queue
from shophand_agent.results import Result
from shophand_agent.tools import PROMPTS, SHOPPER, Args, Toolkit, tool


class HandBack(Args):
    summary: str = Field(min_length=1, max_length=1000)
    """What they want, what is settled and what is open"""


class HandOff(HandBack):
    to: str = Field(max_length=64)


@tool(roles=SHOPPER, writes=True)
async def hand_off(turn: ToolContext, args: HandOff) -> Result:
    """Pass the shopper to one of the counterparts in your system prompt."""
    known = turn.runtime.settings.shops[turn.shop].handoff.counterparts
    if args.to not in known:
        raise Refusal("unknown_counterpart", f"This shop has only: {', '.join(known)}. Promise nobody else.")
    summary, locale, audit = clean(args.summary), turn.request.locale, {"to": args.to}
    if args.to != PERSON:
        notes = {SPECIALIST: args.to, SUMMARY: summary}
        return Result(card=handoff_card("specialist", locale), notes=notes, ends=True, audit=audit)
    head = await Conversations(turn.runtime.store, turn.shop).get(turn.request.conversation)
    since = head.handoff.since if head and head.handoff else now()
    await list_in_queue(turn.runtime.store, turn.request, Handoff(since=since, summary=summary))
    note = "They are in the staff's queue. You cannot know how long that takes. Keep helping until someone joins."
    return Result(note=note, card=handoff_card("waiting", locale), notes={SUMMARY: summary}, audit=audit)


@tool(roles=SHOPPER, writes=True)
async def hand_back(turn: ToolContext, args: HandBack) -> Result:
    """Return the shopper to the shop's assistant, when your part is done or they want something else."""
    notes = {SPECIALIST: None, SUMMARY: clean(args.summary)}
    return Result(card=handoff_card("assistant", turn.request.locale), notes=notes, ends=True)


HAND_OFF = Toolkit(
    [hand_off],
    prompts={"shopper": PROMPTS / "handoff.md"},
    enabled=lambda settings, shop: bool(settings.shops[shop].handoff.counterparts),
)
HAND_BACK = Toolkit([hand_back])
