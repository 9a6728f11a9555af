import asyncio

import pytest

from shophand.money import Money
from shophand_adapters.builtin import listings as loading
from shophand_adapters.builtin.demo import seed
from shophand_adapters.builtin.listings import Listing, ListingVariant, load_catalog
from shophand_adapters.builtin.shelf import open_shelf
from tests.adapters.shop import listing, refusal, variant


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(loading, "BATCH", 2)


async def titles(store, shop="demo"):
    return sorted(found.title for found in await (await open_shelf(store, shop)).find({}))


def test_ids_survive_a_change_of_price_title_sku_and_order():
    def ids(title, *variants):
        made = Listing(handle="shirt", title=title, variants=list(variants))
        return made.id, {v.options["Size"]: v.id for v in made.variants}

    before = ids("Shirt", variant(5, options={"Size": "S"}), variant(5, options={"Size": "M"}))
    after = ids("Tee", variant(7, options={"Size": "M"}, sku="new"), variant(7, options={"Size": "S"}))
    assert before == after
    assert len({v.id for v in Listing(handle="h", title="t", variants=[variant()] * 3).variants}) == 3


async def test_an_import_is_the_whole_catalog_of_its_own_shop(store, any_size):
    await load_catalog(store, "other", [listing("kept")])
    await load_catalog(store, "demo", [listing("mug"), listing("pot")])
    loaded = await load_catalog(store, "demo", [listing("mug", 0, title="Cup"), listing("pan")])
    assert (loaded.products, loaded.variants, loaded.purchasable) == (2, 2, 1)
    assert (await titles(store), await titles(store, "other")) == (["Cup", "pan"], ["kept"])


async def test_a_failed_import_leaves_the_catalog_as_it_was(store, any_size):
    def broken():
        yield from map(listing, "abcd")
        raise OSError("the disk went away")

    euros = listing("e", variants=[ListingVariant(price=Money.of(1, "EUR"))])
    await load_catalog(store, "demo", [listing("mug")])
    with pytest.raises(OSError, match="disk"):
        await load_catalog(store, "demo", broken())
    for bad, code in [
        ([], "empty_catalog"),
        (map(listing, "aba"), "duplicate_product"),
        ([listing("a"), listing("b"), euros], "mixed_currencies"),
    ]:
        assert (await refusal(load_catalog(store, "demo", bad))).code == code
    assert await titles(store) == ["mug"]


async def test_of_two_imports_the_later_wins_and_leftovers_are_dropped(store, monkeypatch):
    monkeypatch.setattr(loading, "BATCH", 2)
    fill, filled, resume = loading._fill, asyncio.Event(), asyncio.Event()

    async def fill_and_wait(*arguments):
        monkeypatch.setattr(loading, "_fill", fill)
        await fill(*arguments)
        filled.set()
        await resume.wait()

    await load_catalog(store, "demo", [listing("mug")])
    monkeypatch.setattr(loading, "_fill", fill_and_wait)
    earlier = asyncio.create_task(load_catalog(store, "demo", map(listing, "abc")))
    await filled.wait()
    assert await titles(store) == ["mug"]
    await load_catalog(store, "demo", [listing("pot")])
    resume.set()
    assert (await refusal(earlier)).code == "superseded"
    assert await titles(store) == ["pot"]
    await load_catalog(store, "demo", [listing("pot")])
    listed = await store.command("listCollections", filter={"name": {"$regex": "^shop_products_"}})
    assert [
        c["name"] for c in listed["cursor"]["firstBatch"] if c["name"].startswith(loading._prefix("demo"))
    ] == []


async def test_the_demo_is_seeded_once_and_gives_way_to_a_real_catalog(store):
    await asyncio.gather(seed(store, "demo"), seed(store, "demo"))
    shelf = await open_shelf(store, "demo")
    assert shelf.demo
    assert len(await titles(store)) >= 60
    await seed(store, "demo")
    assert (await open_shelf(store, "demo")).edition == shelf.edition
    await load_catalog(store, "demo", [listing("mug")])
    await seed(store, "demo")
    assert (await titles(store), (await open_shelf(store, "demo")).demo) == (["mug"], False)


async def test_edits_of_one_listing_that_race_all_count(store):
    def restock(found):
        found.variants[0].stock += 1
        found.brand = None

    await load_catalog(store, "demo", [listing("mug", stock=0, brand="Acme")])
    shelf = await open_shelf(store, "demo")
    await asyncio.gather(*(shelf.edit("mug", restock) for _ in range(5)))
    mug = await shelf.on_offer("mug")
    assert (mug.variants[0].stock, mug.brand) == (5, None)
