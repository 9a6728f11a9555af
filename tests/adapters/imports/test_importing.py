import json
import os
import subprocess
import sys

import pytest

from shophand.errors import SetupError
from shophand.store import Table
from shophand_adapters.builtin.indexing import from_document
from shophand_adapters.builtin.shelf import CATALOGS as HEADS
from shophand_adapters.imports import import_catalog
from tests.adapters.imports.files import CATALOGS

HEADER = "Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant Price\n"


@pytest.fixture
def load(store, tmp_path):
    async def load(text, **options):
        (tmp_path / "catalog.csv").write_text(HEADER + text)
        return await import_catalog(store, "demo", tmp_path / "catalog.csv", "USD", **options)

    return load


async def stored(store, shop="demo"):
    head = await store.of(HEADS, shop).find_one({})
    listings = map(from_document, await store.of(Table(head["table"]), shop).find({}))
    return {listing.title: listing for listing in listings}


async def test_importing_again_updates_in_place(store, load):
    await load("tee,Tee,,Size,S,10\ntee,,,,M,11\ncap,Cap,,,,5\n")
    before = (await stored(store))["Tee"]
    await load("tee,Shirt,<p>Soft</p>,Size,M,12\ntee,,,,S,10\n")
    [after] = (await stored(store)).values()
    assert (after.id, after.title, after.description) == (before.id, "Shirt", "Soft")
    assert {variant.id: str(variant.price) for variant in after.variants} == {
        before.variants[0].id: "10.00 USD",
        before.variants[1].id: "12.00 USD",
    }


async def test_a_failed_import_or_a_dry_run_leaves_the_catalog_as_it_was(store, load):
    await load("tee,Tee,,,,10\n")
    before = await stored(store)
    await load("cap,Cap,,,,5\n", dry_run=True)
    stages = []
    # The last product fails after thousands of others have been written.
    many = "".join(f"p{number},Thing,,,,1\n" for number in range(3500)) + "big,Big,,,,1\n" * 5001
    with pytest.raises(SetupError, match="limit of 5,000 rows"):
        await load(many, progress=lambda progress: stages.append(progress.stage))
    with pytest.raises(SetupError, match="no product with a price"):
        await load("cap,Cap,,,,free\n")
    assert list(dict.fromkeys(stages)) == ["Reading", "Building products"]
    assert await stored(store) == before


def shophand(folder, *args, **environment):
    command = [sys.executable, "-m", "shophand_cli", "import", *args]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


async def test_the_command_imports_and_reports_skipped_rows_as_text(store, settings, tmp_path):
    (tmp_path / "list.csv").write_text("name,price\nTea,3\nMug,\x1b[2Jfree\n")
    done = shophand(
        tmp_path,
        *("list.csv", "--currency", "eur"),
        SHOPHAND_MONGODB__URL=settings.mongodb.url.get_secret_value(),
        SHOPHAND_MONGODB__DATABASE=settings.mongodb.database,
    )
    assert done.stdout.splitlines() == [
        r"Line 3 skipped: '\x1b[2Jfree' is not a price.",
        "Plain sheet, in EUR: 1 product, 1 variant, 1 purchasable, 1 row skipped.",
        "The catalog is updated.",
    ]
    assert list(await stored(store, next(iter(settings.shops)))) == ["Tea"]


def test_a_dry_run_prints_json_and_needs_no_database(tmp_path):
    done = shophand(tmp_path, CATALOGS / "made_woo_ru.csv", "--currency", "RUB", "--dry-run", "--json")
    report = json.loads(done.stdout)
    assert [report[name] for name in ("products", "variants", "purchasable", "skipped")] == [3, 3, 2, []]
    wanted = {"title": "Кружка", "sku": None, "price": "349.50", "currency": "RUB", "purchasable": True}
    assert wanted.items() <= report["items"][1].items()
    assert not list(tmp_path.iterdir())


def test_a_refused_file_ends_the_command_with_its_cause(tmp_path):
    done = shophand(tmp_path, CATALOGS / "made_woo_ru.csv", "--dry-run", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "names no currency" in done.stderr
    assert "Traceback" not in done.stderr
