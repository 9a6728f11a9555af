import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from shophand import clock
from shophand.backend.catalog import SearchQuery
from shophand.errors import SetupError
from shophand.store import Table
from shophand_adapters.builtin.indexing import from_document
from shophand_adapters.builtin.parts.catalog import BuiltinCatalog
from shophand_adapters.builtin.reindexing import reindex_due
from shophand_adapters.builtin.shelf import CATALOGS as HEADS
from shophand_adapters.builtin.shelf import open_shelf
from shophand_adapters.imports import import_catalog
from tests.adapters.imports.files import CATALOGS
from tests.adapters.shop import caller

HEADER = "Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant Price\n"


@pytest.fixture
def load(store, tmp_path):
    async def load(text, header=HEADER, **options):
        (tmp_path / "catalog.csv").write_text(header + text)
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


@pytest.mark.parametrize(
    ("header", "before", "after"),
    [
        (
            HEADER,
            "tee,Tee,,Size,S,1\ntee,,,,M,2\ntee,,,,L,3\ncap,Cap,,,,4\nhat,Hat,,,,5\n",
            "tee,Tee,,Size,S,9\ntee,,,,M,#N/A\ncap,Cap,,,,4,50\nrug,Rug,,,,ask\nTotal,,,,,\n",
        ),
        (
            "ID,Type,SKU,Name,Regular price,Parent,Attribute 1 value(s)\n",
            "1,variable,T,Tee,,,\n2,variation,,,1,T,S\n3,variation,,,2,T,M\n4,variation,,,3,T,L\n"
            "5,simple,C,Cap,4\n6,simple,H,Hat,5\n",
            "1,variable,T,Tee,,,\n2,variation,,,9,T,S\n3,variation,,,-2,T,M\n5,simple,C,,4\n",
        ),
        (
            "id,item_group_id,title,size,price\n",
            "s,t,Tee,S,1\nm,t,Tee,M,2\nl,t,Tee,L,3\nc,,Cap,,4\nh,,Hat,,5\n",
            "s,t,Tee,S,9\nm,t,Tee,M,\n,,Cap,,4\n",
        ),
        (
            "Name,Size,Price\n",
            "Tee,S,1\nTee,M,2\nTee,L,3\nCap,,4\nHat,,5\n",
            "Tee,S,9\nTee,S,8\nTee,M,2 EUR\nTee,S,9 USD\nCap,,ask\nTotal,,9\n",
        ),
    ],
    ids=["Shopify", "WooCommerce", "Google", "sheet"],
)
async def test_a_skipped_row_keeps_its_variant_and_a_missing_row_removes_it(
    store, load, header, before, after
):
    await load(before, header)
    report = await load(after, header)
    found = await BuiltinCatalog(store).search(caller(), SearchQuery())
    prices = {(it.title, v.title): int(v.price.amount) for it in found.products for v in it.variants}
    assert (prices, report.kept) == ({("Tee", "S"): 9, ("Tee", "M"): 2, ("Cap", ""): 4}, 2)


async def test_an_edit_by_staff_outlasts_imports_until_the_file_changes_that_field(store, load):
    def edit(listing):
        for field, value in (
            ("description", "Ours"),
            ("status", "archived"),
            ("attributes.Fit, in cm.", "Slim"),
        ):
            listing.override(field, value)

    await load("tee,Tee,,,,10\ncap,Cap,,,,5\n")
    for listing in (await stored(store)).values():
        await (await open_shelf(store, "demo")).edit(listing.id, edit)
    for theirs, shown in ("", "Ours"), ("", "Ours"), ("Theirs", "Theirs"), ("", ""):
        await load(f"tee,Shirt,{theirs},,,12\n")
        [tee] = (await stored(store)).values()
        assert (tee.title, tee.description, tee.status, len(tee.attributes)) == (
            "Shirt",
            shown,
            "archived",
            1,
        )


async def test_a_sale_starts_and_ends_by_itself(store, load, monkeypatch):
    class Later(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, zone):
            return datetime(2027, 1, 1, tzinfo=UTC) + cls.ahead

    async def prices(**filters):
        found = await BuiltinCatalog(store).search(caller(), SearchQuery(sort="price_low", **filters))
        return [(int(v.price.amount), bool(v.compare_at)) for it in found.products for v in it.variants]

    monkeypatch.setattr(clock, "datetime", Later)
    header = "Type,Name,Regular price,Sale price,Date sale price starts,Date sale price ends\n"
    await load("simple,Tee,10,6,2027-01-02,2027-01-03\nsimple,Cap,8\n", header)
    assert await prices() == [(8, False), (10, False)]
    Later.ahead = timedelta(days=1)
    assert await prices() == [(6, True), (8, False)]
    await reindex_due(store)
    Later.ahead = timedelta(days=3, milliseconds=-1)
    assert await prices(max_price=7) == [(6, True)]
    Later.ahead = timedelta(days=3)
    assert (await prices(max_price=7), await prices()) == ([], [(8, False), (10, False)])
    await reindex_due(store)
    assert await prices(min_price=9) == [(10, False)]


def shophand(folder, *args, **environment):
    command = [sys.executable, "-m", "shophand_cli", "import", *args]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


async def test_the_command_imports_and_reports_skipped_rows_as_text(store, settings, tmp_path):
    (tmp_path / "list.csv").write_text("name,price\nThé,3\nMug,\x1b[2Jfree\n", "cp1252")
    done = shophand(
        tmp_path,
        *("list.csv", "--currency", "eur", "--encoding", "windows-1252"),
        SHOPHAND_MONGODB__URL=settings.mongodb.url.get_secret_value(),
        SHOPHAND_MONGODB__DATABASE=settings.mongodb.database,
    )
    assert done.stdout.splitlines() == [
        r"Line 3 skipped: '\x1b[2Jfree' is not a price.",
        "Plain sheet, in EUR: 1 product, 1 variant, 1 purchasable, 1 row skipped.",
        "The catalog is updated.",
    ]
    assert list(await stored(store, next(iter(settings.shops)))) == ["Thé"]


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
