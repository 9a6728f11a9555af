"""Analytics for staff, from the stored audit trail."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from shophand.audit import listing
from shophand.audit.report import Report, TableName
from shophand.audit.sheets import as_csv
from shophand.audit.summing import Period, summed
from shophand.clock import now
from shophand.errors import Refusal
from shophand.tokens import Identity
from shophand_gateway.access import staff
from shophand_gateway.context import Context, Wired
from shophand_gateway.routes import transcripts

PERMISSION = "reports"
MOST_DAYS = 366

router = APIRouter(prefix="/v1/reports", tags=["Reports"])


Analyst = Annotated[Identity, staff(PERMISSION, sellers=False)]


class Asked(BaseModel):
    days: int = Field(default=7, ge=1, le=MOST_DAYS, description="How many days, ending with `until`")
    until: date | None = Field(default=None, ge=date(2000, 1, 1), description="In UTC; today by default")
    limit: int = Field(
        default=200, ge=1, le=5000, description="Of changes, and of turns with an empty search"
    )

    @property
    def period(self) -> Period:
        until = self.until or now().date()
        return Period(until - timedelta(days=self.days - 1), until)


@router.get("")
async def read_report(context: Wired, who: Analyst, asked: Annotated[Asked, Query()]) -> Report:
    """Every table. The words of empty searches need the permission `conversations` too."""
    tables: list[TableName] = ["approvals"]
    if who.actor.may(transcripts.PERMISSION):
        tables.append("searches")
    return await _report(context, who, asked, tables)


@router.get("/{table}.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def export_report(
    context: Wired, who: Analyst, table: TableName, asked: Annotated[Asked, Query()]
) -> Response:
    """One table, safe to open in a spreadsheet. `Shophand-Cut-Short: true` says that it reached the limit."""
    if table == "searches" and not who.actor.may(transcripts.PERMISSION):
        raise Refusal("forbidden", f"This needs the permission {transcripts.PERMISSION}.")
    report = await _report(context, who, asked, [table])
    headers = {
        "Content-Disposition": f'attachment; filename="{table}-{report.since}-{report.until}.csv"',
        "Shophand-Cut-Short": "true" if report.cut_short else "false",
    }
    return Response(as_csv(report, table), media_type="text/csv", headers=headers)


async def _report(context: Context, who: Identity, asked: Asked, tables: list[TableName]) -> Report:
    store, period = context.runtime.store, asked.period
    report = await summed(store, who.shop, period)
    more: dict[TableName, bool] = {}
    if "approvals" in tables:
        report.approvals, more["approvals"] = await listing.approvals(store, who.shop, period, asked.limit)
    if "searches" in tables:
        report.searches, more["searches"] = await listing.empty_searches(store, who.shop, period, asked.limit)
        if report.searches:
            await transcripts.record_access(
                context, who, "read_searches", None, {"rows": len(report.searches)}
            )
    report.cut_short = [table for table, is_cut in more.items() if is_cut]
    return report
