"""For staff: sales pacing, and staging a release of withheld seats. Every figure is worked out here."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from shophand.clock import now
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.staging import Staged, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import Pen, tenths
from shophand_agent.tools import STAFF, Args, Presentation, Toolkit, tool
from shophand_agent.words import Line
from shophand_packs.ticketing.contract import RELEASE, Pacing, SalesQuery, SectionSales, Show
from shophand_packs.ticketing.tools.events import EVENT, SECTION, EventRef, SectionRef

_COUNTING = Line("Adding up sales", "Считаю продажи")
_COLUMNS = {
    "name": Line("Event", "Мероприятие"),
    "days_left": Line("Days left", "Осталось дней"),
    "sold": Line("Sold", "Продано"),
    "sold_percent": Line("% of on sale", "% от выставленных"),
    "held": Line("Held", "В брони"),
    "free": Line("Free", "Свободно"),
    "withheld": Line("Withheld", "В резерве"),
    "sold_this_week": Line("Last 7 days", "За 7 дней"),
    "needed_a_week": Line("Needed a week", "Нужно в неделю"),
    "pace": Line("Pace", "Темп"),
}
_COUNTS = ("sold", "held", "free", "withheld", "sold_this_week", "sold_week_before")
_OVER, _SOLD_OUT = Line("Over", "Прошло"), Line("Sold out", "Распродано")
_AHEAD, _BEHIND = Line("On pace", "В темпе"), Line("Behind", "Отстаёт")


class Which(Args):
    event: EventRef | None = None
    """For its sections. Leave out for the coming events."""


class ShowPacing(Which, Presentation):
    pass


class Release(Staged):
    section: SectionRef
    count: Annotated[int, Field(strict=True, ge=1)]


def _figures(show: Show, sections: Sequence[SectionSales]) -> dict[str, Any]:
    """On pace means that the last week's rate would sell what is on sale before the event."""
    counts = {name: sum(getattr(it, name) for it in sections) for name in _COUNTS}
    unsold, left = counts["free"] + counts["held"], show.starts - now()
    days, on_sale = max(-(-left // timedelta(days=1)), 0), unsold + counts["sold"]
    needed = -(-unsold * 7 // days) if days else None
    keeping_up = _AHEAD if counts["sold_this_week"] >= (needed or 0) else _BEHIND
    return counts | {
        "days_left": days,
        "sold_percent": tenths(Decimal(counts["sold"] * 100) / on_sale) if on_sale else None,
        "needed_a_week": needed,
        "pace": _OVER if not days else None if not on_sale else keeping_up if unsold else _SOLD_OUT,
    }


async def _pacing(turn: ToolContext, args: Which) -> Report:
    found = await turn.call(Pacing.sales, SalesQuery(show=args.event.id if args.event else None))
    if args.event:
        rows = [
            {"ref": SECTION(it.show.id, part.id), "name": f"{it.show.title}, {part.name}"}
            | _figures(it.show, [part])
            for it in found.shows
            for part in it.sections
        ]
    else:
        rows = [
            {"ref": EVENT(it.show.id), "name": it.show.title} | _figures(it.show, it.sections)
            for it in found.shows
        ]
    return Report(Line("Sales pacing", "Темп продаж"), _COLUMNS, rows, len(rows) + found.more)


@tool(roles=STAFF, needs=("ticketing_pacing",), progress=_COUNTING)
async def get_pacing(turn: ToolContext, args: Which) -> Result:
    """Seats sold, held, free and withheld, and the last week's sales against the rate that would sell out."""
    return (await _pacing(turn, args)).result()


@tool(roles=STAFF, needs=("ticketing_pacing",), progress=_COUNTING)
async def present_pacing(turn: ToolContext, args: ShowPacing) -> Result:
    """Show the same as a table."""
    report = await _pacing(turn, args)
    return Result(report.result().data, card=report.card(Pen(turn)))


@tool(roles=STAFF, writes=True, needs=(RELEASE.capability,), permission="stock", progress=STAGING)
async def stage_seat_release(turn: ToolContext, args: Release) -> Result:
    """Stage putting some of a section's withheld seats on sale, and show it for approval."""
    show, section = args.section.ids
    return await stage_fields(turn, RELEASE, args, show=show, section=section, count=args.count)


OFFICE = Toolkit([get_pacing, present_pacing, stage_seat_release])
