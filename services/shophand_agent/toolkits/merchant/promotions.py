"""Promotions, for staff."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from shophand.backend.contract import Nothing
from shophand.backend.permissions import require
from shophand.backend.promotions import Promotions
from shophand.backend.staff_changes import DEFAULT_COUPON_USES
from shophand.changes.kinds.staff import PROMOTION as PROMOTION_CHANGE
from shophand.clock import now
from shophand.errors import Refusal
from shophand.fencing import visible
from shophand_agent.context import ToolContext
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING
from shophand_agent.toolkits.merchant.listings import read_variants
from shophand_agent.toolkits.merchant.sets import Items
from shophand_agent.toolkits.merchant.staging import Staged, stage_fields
from shophand_agent.toolkits.merchant.tables import Report
from shophand_agent.toolkits.merchant.writing import last_day, shop_day, today
from shophand_agent.tools import STAFF, Args, tool
from shophand_agent.words import Line

PROMOTION = Kind("pr", "promotion")
NAME, FIRST_DAY, LAST_DAY = Line("Name", "Название"), Line("From", "С"), Line("To", "По")
_NEEDS = ("listings", "promotions", PROMOTION_CHANGE.capability)

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]


class Start(Staged):
    items: Items
    name: str = Field(min_length=1, max_length=100)
    """Shoppers see it"""
    percent_off: Decimal = Field(gt=0, lt=100, decimal_places=2)
    starts: Day | None = None
    """The first day; by default today"""
    ends: Day
    """The last day"""
    code: str | None = Field(default=None, max_length=40)
    """A coupon code. Without one, everybody gets the discount."""
    max_uses: int = Field(default=DEFAULT_COUPON_USES, ge=1)
    """How many shoppers may use the code"""


class End(Staged):
    promotion: Annotated[Ref, RefTo(PROMOTION)]


async def promotions_report(turn: ToolContext) -> Report:
    require(turn.actor, "promotions")
    rows = [
        {
            "ref": PROMOTION(it.id),
            "name": it.name,
            "percent_off": it.percent_off,
            "code": it.code,
            "uses_left": it.uses_left,
            "starts": shop_day(turn, it.starts),
            "ends": last_day(turn, it.ends),
            "running": it.starts <= now(),
            "products": it.product_count,
            "such_as": list(it.products.values()),
        }
        for it in (await turn.call(Promotions.planned, Nothing())).promotions
    ]
    columns = {
        "name": NAME,
        "percent_off": Line("Off, %", "Скидка, %"),
        "code": Line("Code", "Промокод"),
        "uses_left": Line("Uses left", "Осталось раз"),
        "starts": FIRST_DAY,
        "ends": LAST_DAY,
        "products": Line("Products", "Товаров"),
    }
    return Report(Line("Promotions", "Акции"), columns, rows, len(rows))


@tool(roles=STAFF, needs=("promotions",), permission="promotions")
async def list_promotions(turn: ToolContext, args: Args) -> Result:
    """Running and planned promotions and coupons."""
    return (await promotions_report(turn)).result()


@tool(roles=STAFF, writes=True, needs=_NEEDS, permission="promotions", progress=STAGING)
async def stage_promotion(turn: ToolContext, args: Start) -> Result:
    """Stage a discount that ends by itself, and show it for approval. It stacks on other promotions."""
    starts, zone = args.starts or today(turn), turn.runtime.settings.shops[turn.shop].timezone
    if args.ends < starts:
        raise Refusal("bad_arguments", f"ends: {args.ends} is before the first day, {starts}")
    terms = {
        "name": visible(args.name),
        "percent_off": args.percent_off,
        "starts": datetime.combine(starts, time(), zone),
        "ends": datetime.combine(args.ends + timedelta(days=1), time(), zone),
        "code": args.code,
        "max_uses": args.max_uses,
        "items": [
            {"product_id": row.product_id, "variant_id": row.variant_id}
            for row in await read_variants(turn, args.items)
        ],
    }
    return await stage_fields(turn, PROMOTION_CHANGE, args, terms=terms)


@tool(roles=STAFF, writes=True, needs=_NEEDS, permission="promotions", progress=STAGING)
async def stage_promotion_end(turn: ToolContext, args: End) -> Result:
    """Stage the early end of a promotion. To alter one, end it and stage another."""
    return await stage_fields(turn, PROMOTION_CHANGE, args, promotion_id=args.promotion.id)
