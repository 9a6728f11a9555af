"""An import in two passes: every row goes to disk and the prices are settled, then products are built."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pymongo.errors import DocumentTooLarge, PyMongoError

from shophand import clock
from shophand.errors import Refusal, SetupError
from shophand.store import Store
from shophand_adapters.builtin.listings import Listing, load_catalog
from shophand_adapters.imports import limits
from shophand_adapters.imports.columns import PRICE_FIELDS, Format
from shophand_adapters.imports.entries import Reading
from shophand_adapters.imports.listing import to_listing
from shophand_adapters.imports.prices import Prices
from shophand_adapters.imports.report import Report
from shophand_adapters.imports.rows import BadRow
from shophand_adapters.imports.scratch import groups, keep, open_scratch
from shophand_adapters.imports.skipping import SkippedRows
from shophand_adapters.imports.sources import open_source
from shophand_adapters.imports.values import day_comes_first

_STEP = 500
"""Rows between one report of progress, and chance to cancel, and the next."""


class Progress(NamedTuple):
    stage: str
    done: float
    """Of this stage, from 0 to 1."""


async def import_catalog(
    store: Store | None,
    shop: str,
    path: Path | str,
    currency: str | None = None,
    dry_run: bool = False,
    progress: Callable[[Progress], None] | None = None,
    *,
    now: datetime | None = None,
    encoding: str | None = None,
) -> Report:
    """Make the file the shop's whole catalog. A dry run only reports, and needs no store.

    `encoding` is for text whose own is not evident. The report's prices are those at
    `now`, whose zone is that of dates which name none. The work is done on the calling thread.
    Raises `SetupError`, naming the cause; the catalog is then as it was.
    """
    path = Path(path)
    _check(encoding)
    run = _Import(Prices(currency), progress or (lambda _: None))
    try:
        format, fields = await run.read(path, encoding)
        listings = run.build(format, fields, now or clock.now())
        if dry_run:
            for count, _ in enumerate(listings):
                if count % _STEP == 0:
                    await asyncio.sleep(0)
        elif store is None:
            raise ValueError("only a dry run needs no store")
        else:
            run.report.kept = (await load_catalog(store, shop, listings, spared=run.skipped.spared)).kept
    except (SetupError, Refusal) as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.strerror or error}."
    except UnicodeError as error:
        cause = _undecodable(error, encoding)
    except sqlite3.OperationalError as error:
        cause = f"The temporary folder cannot hold the rows ({error}). Point TMPDIR at one with more room."
    except DocumentTooLarge:
        cause = "A product is larger than the 16 MB that MongoDB can hold."
    except PyMongoError as error:
        cause = f"MongoDB failed ({str(error)[:200]}). Import the file again."
    else:
        return run.report
    raise SetupError(f"Cannot import {path}: {cause}")


class _Import:
    def __init__(self, prices: Prices, progress: Callable[[Progress], None]) -> None:
        self._prices = prices
        self._progress = progress
        self._scratch = open_scratch()
        self._rows = 0
        self._day_first: set[bool | None] = set()
        self.report = Report(self._scratch)
        self.skipped = SkippedRows(self._scratch, self.report)

    async def read(self, path: Path, encoding: str | None) -> tuple[Format, set[str]]:
        size, report = _size_of(path), self.report
        with path.open("rb") as file:
            source = open_source(file, self._prices.currency, encoding, self._scratch, self.skipped.add)
            self.skipped.format = source.format
            for count, row in enumerate(source.rows, 1):
                if count % _STEP == 0:
                    self._progress(Progress("Reading", file.tell() / size))
                    await asyncio.sleep(0)
                try:
                    keep(self._scratch, row, source.format.keys(row))
                except BadRow as error:
                    self.skipped.add(row, str(error))
                    continue
                self._rows += 1
                for field in PRICE_FIELDS:
                    if cell := row.cells.get(field):
                        self._prices.observe(row.line, cell, row.cells.get("currency", ""))
                for field in ("sale_start", "sale_end"):
                    if cell := row.cells.get(field):
                        self._day_first.add(day_comes_first(cell))
        if not self._rows:
            raise self._nothing_to_sell()
        self._prices.settle()
        report.format, report.unused_columns = source.format.name, source.unused_columns
        report.currency, report.encoding = self._prices.currency, source.encoding
        return source.format, source.fields

    def build(self, format: Format, fields: set[str], now: datetime) -> Iterator[Listing]:
        report = self.report
        orders = self._day_first - {None}
        day_first = orders.pop() if len(orders) == 1 else None
        reading = Reading(fields, self._prices, now, day_first, self.skipped.add, report.warnings.add)
        done = 0
        for batch in groups(self._scratch):
            entries = [entry for key, rows in batch for entry in format.build(key, rows, reading)]
            yield from filter(None, [to_listing(entry, reading, report) for entry in entries])
            done += sum(len(rows) for _, rows in batch)
            self._progress(Progress("Building products", done / self._rows))
        if not report.variants:
            raise self._nothing_to_sell()

    def _nothing_to_sell(self) -> SetupError:
        remarks = islice(self.report.skipped or self.report.warnings, 3)
        reasons = "".join(f" Line {line}: {reason}." for line, reason in remarks)
        return SetupError(f"It has no product with a price.{reasons}")


def _check(encoding: str | None) -> None:
    try:
        TextIOWrapper(BytesIO(), encoding or "utf-8")
    except LookupError:
        raise SetupError(f"--encoding: {encoding!r} is unknown. Give one such as windows-1252.") from None


def _undecodable(error: UnicodeError, encoding: str | None) -> str:
    where = ""
    if isinstance(error, UnicodeDecodeError):
        where = " at " + repr(error.object[max(error.start - 20, 0) : error.end + 10]).removeprefix("b")
    return (
        f"The text is not {encoding or 'UTF-8'}{where}. Save the file as UTF-8 (in Excel, CSV UTF-8 or .xlsx), "
        "or name its encoding: `shophand import --encoding windows-1252`, or windows-1251, utf-16 and so on."
    )


def _size_of(path: Path) -> int:
    size = path.stat().st_size
    if not path.is_file():
        raise SetupError("This is a folder or a pipe, not a file.")
    if not size:
        raise SetupError("The file is empty.")
    if size > limits.FILE_BYTES:
        raise SetupError(f"The file has {size:,} bytes, and the limit is {limits.FILE_BYTES:,}.")
    return size
