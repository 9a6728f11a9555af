"""Writes a catalog file and reads it back."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from shophand.errors import SetupError
from shophand_adapters.imports import import_catalog

CATALOGS = Path(__file__).parent / "catalogs"
NOW = datetime(2027, 1, 15, 12, tzinfo=UTC)


def read(content, currency="USD", encoding=None):
    """A dry run's report, of a path, text or bytes."""
    with TemporaryDirectory() as folder:
        path = content if isinstance(content, Path) else Path(folder, "catalog")
        if path is not content:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return asyncio.run(
            import_catalog(None, "shop", path, currency, dry_run=True, now=NOW, encoding=encoding)
        )


def refusal(content, currency="USD", encoding=None):
    with pytest.raises(SetupError) as caught:
        read(content, currency, encoding)
    return str(caught.value)


def column(report, *names):
    return [
        item[names[0]] if len(names) == 1 else tuple(item[name] for name in names) for item in report.items()
    ]


def priced(*cells):
    return "name;price\n" + "".join(f"Thing {number};{cell}\n" for number, cell in enumerate(cells))


def feed(*items, prolog=""):
    body = "".join(f"<item>{item}</item>\n" for item in items)
    return f'{prolog}<rss xmlns:g="http://base.google.com/ns/1.0"><channel>\n{body}</channel></rss>'
