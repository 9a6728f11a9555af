import gc
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shophand_cli.lifetime import run
from shophand_cli.options import DataDirOption, ShopOption

if TYPE_CHECKING:
    from shophand_adapters.imports import Report

_WARNINGS_SHOWN = 20
_COLUMNS_SHOWN = 15


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, XML or .xlsx.", readable=False)],
    currency: Annotated[
        str | None, Option(metavar="CODE", help="The prices' currency, if the file does not name it.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If the file's is not evident, such as windows-1252.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report. Needs no database.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the report, with every variant, as JSON.")] = False,
    shop: ShopOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Make a catalog file the built-in shop's catalog.

    Reads Shopify and WooCommerce exports, Google Merchant feeds, and sheets with name and price columns.
    Products that the file lacks are removed, and those whose rows are skipped stay as they were.
    If the import fails, nothing changes.
    """
    # Rows make millions of objects and no cycles, and looking for cycles would take a fifth of the time.
    gc.set_threshold(50_000)
    report = run(_import(file, currency, encoding, dry_run, shop, data_dir))
    if as_json:
        _print_json(report, dry_run)
    else:
        _print_text(report, dry_run, encoding)


async def _import(
    file: Path,
    currency: str | None,
    encoding: str | None,
    dry_run: bool,
    shop: str | None,
    data_dir: Path | None,
) -> "Report":
    from contextlib import AsyncExitStack

    from rich.progress import Progress as Bar

    from shophand.clock import now
    from shophand.settings import load_settings
    from shophand_adapters.imports import Progress, import_catalog
    from shophand_cli.access import open_data
    from shophand_cli.signing import pick_shop
    from shophand_cli.terminal import err, note

    async with AsyncExitStack() as stack:
        if dry_run:
            settings, store = load_settings(), None
            shop = pick_shop(shop, list(settings.shops))
        else:
            data = await stack.enter_async_context(open_data(data_dir, shop))
            settings, store, shop = data.settings, data.store, data.shop
        bar = stack.enter_context(Bar(console=err, transient=True, disable=not err.is_terminal))
        task = bar.add_task("Reading", total=None)
        told = {("Reading", 0)}

        def show(progress: Progress) -> None:
            bar.update(task, description=progress.stage, completed=progress.done, total=1)
            quarter = (progress.stage, int(progress.done * 4))
            if bar.disable and quarter not in told and progress.done < 1:
                told.add(quarter)
                note(f"{progress.stage}: {progress.done:.0%}")

        moment = now().astimezone(settings.shops[shop].timezone) if shop in settings.shops else now()
        return await import_catalog(store, shop, file, currency, dry_run, show, now=moment, encoding=encoding)


def _print_text(report: "Report", dry_run: bool, named_encoding: str | None) -> None:
    from itertools import islice

    from shophand.fencing import visible
    from shophand_cli.terminal import say

    # There may be a million of these, and Rich takes a millisecond for each.
    for line, reason in report.skipped:
        print(visible(f"Line {line} skipped: {reason}."))
    if report.encoding and not named_encoding and not report.encoding.lower().startswith("utf"):
        say(f"Read as {report.encoding}. If letters look wrong, save the file as UTF-8.", "yellow")
    for line, reason in islice(report.warnings, _WARNINGS_SHOWN):
        say(f"Line {line}: {reason}.", "yellow")
    if len(report.warnings) > _WARNINGS_SHOWN:
        say(f"--json lists all {len(report.warnings):,} warnings.", "yellow")
    if unused := report.unused_columns:
        more = f" and {len(unused) - _COLUMNS_SHOWN} more" if len(unused) > _COLUMNS_SHOWN else ""
        say(f"Columns not used: {', '.join(name[:40] for name in unused[:_COLUMNS_SHOWN])}{more}.", "dim")
    say(f"{report}.", "bold")
    say("Dry run: nothing was changed." if dry_run else "The catalog is updated.")


def _print_json(report: "Report", dry_run: bool) -> None:
    """One object on one line, written piece by piece: the lists do not fit in memory."""
    from itertools import islice

    from shophand_cli.terminal import json_text

    names = (
        "format",
        "encoding",
        "currency",
        "products",
        "variants",
        "purchasable",
        "kept",
        "unused_columns",
    )
    head = json_text({"dry_run": dry_run} | {name: getattr(report, name) for name in names})
    print(head.removesuffix("}"), end="")
    lists: dict[str, Iterator[Any]] = {
        "skipped": (remark._asdict() for remark in report.skipped),
        "warnings": (remark._asdict() for remark in report.warnings),
        "items": report.items(),
    }
    for name, entries in lists.items():
        print(f', "{name}": [', end="")
        gap = ""
        while batch := list(islice(entries, 500)):
            print(gap + json_text(batch)[1:-1], end="")
            gap = ", "
        print("]", end="")
    print("}")
