import sys
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from shophand_cli.lifetime import run
from shophand_cli.options import (
    AsOption,
    DataDirOption,
    JsonOption,
    PermissionOption,
    ShopOption,
    TokenOption,
    UrlOption,
)

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from shophand_cli.client import GatewayClient

    Opening = AbstractAsyncContextManager[GatewayClient]

_CUT_SHORT = "Older records are left out of: {}. Raise --limit, or ask for fewer days."


class Table(StrEnum):
    releases = "releases"
    days = "days"
    refusals = "refusals"
    skills = "skills"
    approvals = "approvals"
    searches = "searches"


def command(
    table: Annotated[Table | None, Argument(help="One table.  [default: all but days]")] = None,
    days: Annotated[int, Option(metavar="N", help="How many days, in UTC.")] = 7,
    until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="The last day.  [default: today]")
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="Of changes, and of turns with an empty search.")] = 200,
    as_csv: Annotated[bool, Option("--csv", help="Print the table as CSV, safe for a spreadsheet.")] = False,
    as_json: JsonOption = False,
    person: AsOption = "staff:local",
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Report on use, speed, cost, refusals, skills and approvals, with releases side by side."""
    from shophand_cli.access import open_gateway

    if as_csv and (as_json or table is None):
        raise BadParameter(
            "--csv needs a table's name, as in `report days --csv`, and cannot go with --json."
        )
    asked = {"days": str(days), "limit": str(limit)} | ({"until": until.date().isoformat()} if until else {})
    gateway = open_gateway(url, data_dir, person=person, permissions=permission, shop=shop, token=token)
    run(_export(gateway, asked, table) if as_csv and table else _show(gateway, asked, table, as_json))


async def _export(gateway: "Opening", asked: dict[str, str], table: Table) -> None:
    from shophand_cli.terminal import note

    async with gateway as client, client.open("GET", f"/v1/reports/{table}.csv", params=asked) as response:
        sys.stdout.buffer.write(await response.read())
        if response.headers.get("Shophand-Cut-Short") == "true":
            note(_CUT_SHORT.format(table), "yellow")


async def _show(gateway: "Opening", asked: dict[str, str], table: Table | None, as_json: bool) -> None:
    from shophand.audit.report import Report
    from shophand.errors import Refusal
    from shophand_cli import reporting
    from shophand_cli.terminal import json_line, note

    async with gateway as client:
        report = Report.model_validate(await client.call("GET", "/v1/reports", params=asked))
    if table and getattr(report, table) is None:
        raise Refusal("forbidden", "This needs the permission conversations.")
    if as_json:
        for line in getattr(report, table) if table else [report]:
            json_line(line)
    else:
        reporting.show(report, table)
    if cut := [name for name in report.cut_short if table in (None, name)]:
        note(_CUT_SHORT.format(", ".join(cut)), "yellow")
