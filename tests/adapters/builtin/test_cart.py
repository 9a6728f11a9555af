import asyncio

from shophand.backend.cart import Carts
from shophand.backend.contract import Nothing
from shophand.identity import Actor
from shophand_adapters.builtin import price_rules
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.shelf import open_shelf
from tests.adapters.shop import listing, serving, usd, variant

GUEST = Actor(id="g1", guest=True)
SIGNED_IN = Actor(id="ann", former_guest="g1")


async def test_a_cart_takes_only_what_can_be_had(settings):
    awaited = listing("awaited", variants=[variant(id="awaited", stock=0, backorder=True)])
    goods = [
        listing("few", stock=2),
        listing("none", stock=0),
        listing("draft", status="draft"),
        listing("free", 0),
    ]
    async with serving(settings, awaited, *goods) as shop:
        for name, problem in (
            ("few", "Only 2"),
            ("none", "Sold out"),
            ("draft", "not on sale"),
            ("free", "not on sale"),
        ):
            assert problem in (await shop.edit(name, 3)).problem
        await shop.edit("few", 2)
        await shop.edit("awaited", 3)
        assert await shop.held() == {"few": 2, "awaited": 3}
        assert await shop.held(actor=Actor(id="ann", guest=True)) == {}


async def test_checkout_says_what_changed_and_the_rest_stays_usable(settings, store):
    names = ["same", "dearer", "short", "sold", "gone"]
    async with serving(settings, *map(listing, names)) as shop:
        assert (await shop.call(Carts.checkout, Nothing())).url is None
        for name in names:
            await shop.edit(name, 2)
        again = [listing("same"), listing("dearer", 12), listing("short", stock=1), listing("sold", stock=0)]
        await load_catalog(store, "demo", again)
        handoff = await shop.call(Carts.checkout, Nothing())
        assert [(c.variant_id, c.kind, c.was, c.now, c.available) for c in handoff.changes] == [
            ("dearer", "repriced", usd(10), usd(12), None),
            ("short", "short_stock", None, None, 1),
            ("sold", "sold_out", None, None, 0),
            ("gone", "sold_out", None, None, 0),
        ]
        assert (handoff.url, handoff.cart.total) == ("/checkout", usd(64))
        await shop.edit("gone", 0, "set")
        await shop.edit("sold", 1, "set")
        assert await shop.held() == {"same": 2, "dearer": 2, "short": 2, "sold": 1}


async def test_signing_in_moves_the_guest_cart_once_within_caps_and_stock(settings):
    settings = settings.changed(shops={"demo": {"cart": {"max_quantity": 5}}})
    async with serving(settings, listing("mug"), listing("few", stock=3), listing("pot")) as shop:
        for name, quantity in ("mug", 3), ("few", 2):
            await shop.edit(name, quantity)
        for name, quantity in ("mug", 4), ("few", 2), ("pot", 1):
            await shop.edit(name, quantity, actor=GUEST)
        carts = await asyncio.gather(*(shop.held(actor=SIGNED_IN) for _ in range(3)))
        assert carts == [{"mug": 5, "few": 3, "pot": 1}] * 3
        assert "left out" in (await shop.call(Carts.get, Nothing())).note
        assert await shop.held(actor=GUEST) == {}


async def test_the_cart_follows_the_price_rules_and_the_shops_own_options(settings, monkeypatch):
    class Generous(price_rules.Discounts):
        def unit_price(self, listing, variant, price):
            return price - usd(1)

        def off_cart(self, lines, coupons):
            return usd(5)

    async def load(shelf, caller):
        return Generous()

    monkeypatch.setattr(price_rules, "rules", lambda: [price_rules.PriceRule(load)])
    options = {
        "cart": {"note": "With VAT."},
        "shops": {"demo": {"cart": {"checkout_url": "https://shop.example/pay"}}},
    }
    async with serving(settings.changed(adapters={"builtin": {"options": options}}), listing("mug")) as shop:
        await shop.edit("mug", 2)
        handoff = await shop.call(Carts.checkout, Nothing())
    cart = handoff.cart
    assert (cart.lines[0].unit_price, cart.discount, cart.total, cart.note) == (
        usd(9),
        usd(5),
        usd(13),
        "With VAT.",
    )
    assert (handoff.url, handoff.changes) == ("https://shop.example/pay", [])


async def test_a_cart_reads_only_its_own_variants_of_a_product(store):
    sizes = [variant(10 + n, id=name) for n, name in enumerate(("s", "$m", "l"))]
    await load_catalog(store, "demo", [listing("shirt", variants=sizes), listing("mug"), listing("cap")])
    named = [("shirt", "$m"), ("shirt", "l"), ("mug", "withdrawn"), ("gone", "gone")]
    found = await (await open_shelf(store, "demo")).narrowed(named)
    assert {name: it.variants for name, it in found.items()} == {"shirt": sizes[1:], "mug": []}
