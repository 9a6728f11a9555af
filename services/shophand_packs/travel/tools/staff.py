"""Occupancy, and rate changes over a range of nights."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from shophand.errors import Refusal
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.staging import stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import Pen, tenths
from shophand_agent.tools import STAFF, Args, Presentation, tool
from shophand_agent.words import Line
from shophand_packs.amounts import Repricing
from shophand_packs.repricing import NewAmount, moved
from shophand_packs.travel.contract import RATE, Hotel, Night, NightsQuery, Rates

HOTEL = Kind("rt", "hotel")
HotelRef = Annotated[Ref, RefTo(HOTEL)]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_FIGURES = {
    "sold": Line("Room nights sold", "Продано ночей"),
    "capacity": Line("Of", "Из"),
    "occupancy_percent": Line("Occupancy, %", "Загрузка, %"),
}


class Nights(Args):
    first: date
    last: date
    """The last night, included"""


class Occupancy(Nights):
    hotel: HotelRef | None = None
    """One hotel night by night. Without it, every hotel in sum."""


class PresentOccupancy(Occupancy, Presentation):
    pass


class RateChange(Nights, Repricing):
    hotels: list[HotelRef] = Field(min_length=1, max_length=20)
    weekdays: list[Weekday] = Field(default_factory=list, max_length=7)
    """Only the nights that begin on these days"""


async def _read(turn: ToolContext, args: Nights, hotels: Sequence[Ref]) -> list[Hotel]:
    query = NightsQuery(first=args.first, last=args.last, hotels=[ref.id for ref in hotels])
    return (await turn.call(Rates.nights, query)).hotels


def _figures(nights: Sequence[Night]) -> dict[str, Any]:
    sold, rooms = sum(it.sold for it in nights), sum(it.rooms for it in nights)
    return {
        "sold": sold,
        "capacity": rooms,
        "occupancy_percent": tenths(Decimal(sold * 100) / rooms) if rooms else None,
    }


async def _report(turn: ToolContext, args: Occupancy) -> Report:
    hotels = await _read(turn, args, [args.hotel] if args.hotel else [])
    nights = [night for hotel in hotels for night in hotel.nights]
    if args.hotel:
        columns = {"night": Line("Night", "Ночь"), **_FIGURES, "rate": Line("Rate", "Тариф")}
        rows = [{"night": it.day, **_figures([it]), "rate": it.rate} for it in nights]
    else:
        columns = {"name": Line("Hotel", "Отель"), "city": Line("City", "Город"), **_FIGURES}
        columns |= {"lowest": Line("Rate from", "Тариф от"), "highest": Line("To", "До")}
        rows = [
            {"ref": HOTEL(it.id), "name": it.name, "city": it.city, **_figures(it.nights)}
            | {"lowest": min(rates), "highest": max(rates)}
            for it in hotels
            if (rates := [night.rate for night in it.nights])
        ]
    facts = {"hotel": hotels[0].name if args.hotel and hotels else None, "in_all": _figures(nights)}
    return Report(Line("Occupancy", "Загрузка"), columns, rows, len(rows), facts)


@tool(roles=STAFF, needs=("travel_rates",), progress=Line("Reading occupancy", "Смотрю загрузку"))
async def get_occupancy(turn: ToolContext, args: Occupancy) -> Result:
    """Rooms sold and nightly rates over a range of nights."""
    return (await _report(turn, args)).result()


@tool(roles=STAFF, needs=("travel_rates",))
async def present_occupancy(turn: ToolContext, args: PresentOccupancy) -> Result:
    """Show the same as a table."""
    report, pen = await _report(turn, args), Pen(turn)
    card = report.card(pen)
    card.period = f"{pen.cell(args.first)} – {pen.cell(args.last)}"
    card.title += f": {pen.cell(report.facts['hotel'])}" if report.facts["hotel"] else ""
    return replace(report.result(), card=card)


@tool(roles=STAFF, writes=True, needs=("travel_rates",), permission="prices", progress=STAGING)
async def stage_rate_change(turn: ToolContext, args: RateChange) -> Result:
    """Stage new nightly rates over a range. The shop works out each night's rate."""
    items = [
        NewAmount(target=night.target, amount=rate)
        for hotel in await _read(turn, args, args.hotels)
        for night in hotel.nights
        if not args.weekdays or get_args(Weekday)[night.day.weekday()] in args.weekdays
        if (rate := moved(night.rate, args.percent, args.price)) != night.rate
    ]
    if not items:
        raise Refusal(
            "no_change", "No night in that range would change. Check the dates, weekdays and amount."
        )
    return await stage_fields(turn, RATE, args, items=items)
