from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from shophand_cli.lifetime import run
from shophand_cli.options import DataDirOption, JsonOption, ShopOption

if TYPE_CHECKING:
    from shophand_adapters.checking import Finding, Report

_MARKS = {
    "passed": ("ok  ", "green"),
    "failed": ("FAIL", "red"),
    "warned": ("warn", "yellow"),
    "skipped": ("skip", "dim"),
}


def command(
    adapters: Annotated[
        list[str] | None, Argument(metavar="[ADAPTER]...", help="The default is all that the shop uses.")
    ] = None,
    test_shop: Annotated[
        bool,
        Option(
            "--test-shop", help="Also write: fill carts, and make and take back changes, with no approval."
        ),
    ] = False,
    customer: Annotated[
        str | None, Option(metavar="ID", help="A customer who has an order, to check that only they see it.")
    ] = None,
    query: Annotated[str, Option(metavar="WORDS", help="A search that finds the products to use.")] = "",
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", min=0.01, help="For one call.  [default: the agent's deadlines]"),
    ] = None,
    as_json: JsonOption = False,
    shop: ShopOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Try the backend contract on a shop's systems, and say what fails and how to fix it.

    It only reads, unless --test-shop is given. The exit status is 1 if a check fails.
    """
    from pydantic import TypeAdapter, ValidationError
    from typer import BadParameter

    from shophand.errors import explain
    from shophand.identity import Name
    from shophand_cli.terminal import json_line, note

    try:
        TypeAdapter(Name | None).validate_python(customer)
    except ValidationError as error:
        raise BadParameter(explain(error), param_hint="--customer") from None
    how = {"test_shop": test_shop, "customer": customer, "query": query, "timeout": timeout}
    report = run(_check(adapters, shop, data_dir, on_finding=json_line if as_json else _show, **how))
    if report.failures:
        note(f"Error: the backend breaks the contract: {report}.", "red")
        raise Exit(1)
    note(f"{report}.", "bold")


async def _check(
    adapters: Sequence[str] | None, shop: str | None, data_dir: Path | None, **how: Any
) -> "Report":
    from shophand import telemetry
    from shophand.runtime import open_runtime
    from shophand_adapters.checking import Report, check_backend
    from shophand_cli.access import open_data
    from shophand_cli.signing import pick_shop
    from shophand_cli.terminal import note

    findings: list[Finding] = []
    async with (
        open_data(data_dir, shop) as data,
        open_runtime(data.settings, "check", kafka=False) as runtime,
    ):
        settings = data.settings
        telemetry.configure("check", settings.telemetry.model_copy(update={"log_level": "error"}))
        shop = pick_shop(data.shop, list(settings.shops))
        for adapter in adapters or settings.shops[shop].adapters:
            note(f"Checking adapter {adapter} for shop {shop}{'' if how['test_shop'] else ', read-only'}")
            findings += (await check_backend(runtime, adapter, shop=shop, **how)).findings
    return Report(findings)


def _show(finding: "Finding") -> None:
    from shophand_cli.terminal import say

    mark, style = _MARKS[finding.status]
    say(f"{mark}  {finding.capability}: {finding.rule}", style)
    if finding.seen:
        say(f"      {' '.join(finding.seen.split())}", "dim" if finding.status == "skipped" else "")
    if finding.fix:
        say(f"      Fix: {finding.fix}")
