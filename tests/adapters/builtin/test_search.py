import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.backend.catalog import ProductId, ProductIds, SearchQuery
from shophand.store import Table
from shophand.words import LONGEST_TERM, stems
from shophand_adapters.builtin import lookup, price_rules
from shophand_adapters.builtin import search as searching
from shophand_adapters.builtin.demo import seed
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.parts.catalog import BuiltinCatalog
from tests.adapters.shop import caller, listing, refusal, usd, variant


def search(store, query="", **fields):
    return BuiltinCatalog(store).search(caller(), SearchQuery(query=query, **fields))


async def ids(store, query="", **fields):
    return [product.id for product in (await search(store, query, **fields)).products]


@pytest.mark.parametrize(
    "forms",
    [
        "glove Gloves GLOVES ｇｌｏｖｅｓ",
        "knife knives",
        "battery batteries",
        "men's mens men",
        "café cafe",
        "перчатки перчаток перчаткам",
        "ботинок ботинки ботинками",
        "лейка леек лейку",
        "тёплая теплые тёплого",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(stems(forms)) == 1


@given(st.text())
def test_no_text_can_pass_for_a_filter_token(text):
    for stem in stems(text):
        assert 0 < len(stem) <= LONGEST_TERM
        assert not set(stem) & set(":*+$ \0")


async def test_the_demo_answers_in_english_and_russian(store):
    await seed(store, "demo")
    for query in "gardening gloves", "садовых перчаток":
        result = await search(store, query)
        assert ({p.category for p in result.products}, result.total, result.partial) == (
            {"Garden > Gloves"},
            2,
            False,
        )
    tents = (await search(store, "tents")).products
    assert [product.category for product in tents[:4]] == ["Camping > Tents"] * 4


async def test_a_title_ranks_before_a_label_and_a_label_before_a_description(store):
    goods = [listing("c", 1, description="Fits a lamp"), listing("b", 2, tags=["lamps"]), listing("Lamp", 3)]
    await load_catalog(store, "demo", goods)
    assert await ids(store, "lamp") == ["Lamp", "b", "c"]
    assert await ids(store, "lamp", sort="price_low") == ["b", "Lamp"]


async def test_a_partial_match_says_so_and_keeps_the_filters(store):
    await load_catalog(store, "demo", [listing("red mug", 5), listing("blue pot", 50, category="Pots")])
    for query in "red pot", "red unicorn":
        for sort in "relevance", "price_high":
            result = await search(store, query, max_price=10, sort=sort)
            assert ([p.id for p in result.products], result.partial) == (["red mug"], True)
    nothing = await search(store, "unicorn")
    assert (nothing.products, nothing.total, nothing.categories) == ([], 0, ["Pots"])


async def test_a_bad_filter_is_refused_with_what_would_work(store):
    sized = [variant(options={"Size": "M"})]
    await load_catalog(
        store, "demo", [listing("tee", category="Clothes > Shirts", brand="Acme", variants=sized)]
    )
    for fields, code, hint in [
        ({"category": "Boats"}, "unknown_filter", "Clothes > Shirts"),
        ({"brand": "Zenith"}, "unknown_filter", "Acme"),
        ({"options": {"size": "XXL"}}, "unknown_filter", "Size: M"),
        ({"options": {"Flavor": "M"}}, "unknown_filter", "Size"),
        ({"min_price": 9, "max_price": 3}, "invalid_input", "min_price"),
        ({"max_price": Decimal("1e99")}, "invalid_input", "max_price"),
        ({"query": "x" * 501}, "invalid_input", "500"),
    ]:
        answer = await refusal(search(store, **fields))
        assert (answer.code, hint in answer.message) == (code, True)
    for category in "shirt", "CLOTHES", "clothes>shirts":
        assert await ids(store, category=category, brand="acme", options={"size": "m"}) == ["tee"]


async def test_drafts_and_zero_prices_are_never_offered_and_no_figure_is_unknown(store):
    mixed = listing("mug", variants=[variant(0, sku="free"), variant(4, sku="paid")])
    hidden = [
        listing("draft mug", status="draft"),
        listing("old mug", status="archived"),
        listing("free mug", 0),
    ]
    await load_catalog(store, "demo", [mixed, *hidden])
    got = await BuiltinCatalog(store).get(
        caller(), ProductIds(ids=["draft mug", "old mug", "free mug", "mug", "?"])
    )
    assert got.products == (await search(store, "mug")).products == (await search(store)).products
    assert [(v.sku, v.availability) for p in got.products for v in p.variants] == [("paid", "unknown")]


async def test_substitutes_can_be_bought_and_reviews_show_both_sides(store):
    reviews = [{"rating": stars, "text": "."} for stars in (5, 5, 5, 1)]
    goods = [("a", 100, 0), ("sold out", 100, 0), ("far", 900, 1), ("near", 90, 1)]
    tents = [listing(name, price, stock, category="Tents", reviews=reviews) for name, price, stock in goods]
    await load_catalog(store, "demo", [*tents, listing("mug", 100, category="Mugs")])
    catalog = BuiltinCatalog(store)
    assert [p.id for p in (await catalog.find(caller(), ProductId(id="a"))).products] == ["near", "far"]
    page = await catalog.read(caller(), ProductId(id="a", limit=2))
    assert ([review.rating for review in page.reviews], page.total, page.average) == ([5, 1], 4, 4.0)


class HalfOffWool(price_rules.Discounts):
    def unit_price(self, listing, variant, price):
        return price * Decimal("0.5") if "wool" in listing.title else price

    def lowest_price(self, minor):
        return minor // 2


@pytest.mark.parametrize("promotion", [None, HalfOffWool()])
@pytest.mark.parametrize("few", [0, 1500])
async def test_pages_hold_exactly_what_passes_every_filter(store, monkeypatch, promotion, few):
    """Against a plain scan, through either index, and with more matches than are ranked closely."""

    async def load(shelf, caller):
        return promotion

    monkeypatch.setattr(price_rules, "rules", lambda: [price_rules.PriceRule(load)])
    monkeypatch.setattr(lookup, "FEW", few)
    monkeypatch.setattr(lookup, "SAMPLED", 1)
    monkeypatch.setattr(searching, "WINDOW", 10)
    dice = random.Random(few)
    goods = [
        listing(
            f"{dice.choice(['wool', 'silk'])} scarf {number}",
            brand=dice.choice(["Acme", "Zenith"]),
            variants=[
                variant(dice.randrange(2, 200, 2), options={"Size": size}, stock=dice.randrange(2))
                for size in dice.sample("SML", dice.randint(1, 3))
            ],
        )
        for number in range(45)
    ]
    await load_catalog(store, "demo", goods)
    for _ in range(20):
        word, brand, size = (
            dice.choice(each) for each in (["", "scarf", "wool"], [None, "Acme"], [None, "M"])
        )
        least, most, in_stock = dice.choice([0, 31, 90]), dice.choice([None, 90, 150]), dice.random() < 0.4
        expected = {
            good.id
            for good in goods
            for v in good.variants
            if word in good.title and brand in (None, good.brand) and size in (None, v.options["Size"])
            if least <= v.price.amount / (2 if promotion and "wool" in good.title else 1) <= (most or 999)
            if v.stock or not in_stock
        }
        fields = {
            "brand": brand,
            "options": {"Size": size} if size else {},
            "in_stock": in_stock,
            "limit": 23,
        }
        fields |= {"min_price": least, "max_price": most}
        fields["sort"] = dice.choice(["relevance", "price_low", "price_high", "rating"])
        found = await ids(store, word, **fields) + await ids(store, word, offset=23, **fields)
        assert sorted(found) == sorted(expected), (word, fields)


async def test_a_price_sort_goes_by_what_the_shopper_would_pay_however_far_down_the_index(store, monkeypatch):
    async def load(shelf, caller):
        return HalfOffWool()

    monkeypatch.setattr(price_rules, "rules", lambda: [price_rules.PriceRule(load)])
    monkeypatch.setattr(searching, "WINDOW", 2)
    wools = [listing(f"wool {price}", price) for price in (40, 50, 52, 54)]
    await load_catalog(store, "demo", [*wools, *(listing(f"silk {price}", price) for price in range(30, 36))])
    (cheapest,) = (await search(store, sort="price_low", limit=1)).products
    assert (cheapest.variants[0].price, cheapest.variants[0].compare_at) == (usd(20), usd(40))
    assert await ids(store, sort="price_high", limit=1) == ["silk 35"]


async def test_common_words_that_seldom_meet_are_matched_without_reading_their_listings(store, monkeypatch):
    monkeypatch.setattr(lookup, "FEW", 20)
    monkeypatch.setattr(searching, "WINDOW", 2)
    goods = [listing(f"{word} {n}", 5) for word in ("wool", "steel") for n in range(60)]
    await load_catalog(store, "demo", [*goods, listing("steel wool", 9)])
    await store.command("profile", 2)
    assert await ids(store, "wool steel", limit=1) == ["steel wool"]
    await store.command("profile", 0)
    steps = await store.across_shops(Table("system.profile")).find({})
    assert 0 < sum(step.get("docsExamined", 0) for step in steps) < 30
