from datetime import date

from shophand.backend.policies import Delivery, Destination, Policies, PolicyQuery
from shophand_adapters.builtin.demo import seed
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.parts.delivery import working_days_after
from tests.adapters.shop import listing, refusal, serving, usd, variant


async def test_the_demos_terms_apply_only_while_the_demo_catalog_does(settings, store):
    await seed(store, "demo")
    async with serving(settings) as shop:
        for question in "What is your return policy?", "как вернуть товар":
            best = (await shop.call(Policies.search, PolicyQuery(query=question))).policies[0]
            assert best.title.startswith("Returns and exchanges")
            assert "<!--" not in best.text
        assert "Warranty" in (await shop.call(Policies.search, PolicyQuery(query="llamas"))).topics
        assert (await shop.call(Delivery.options, Destination())).options[0].price == usd("6.95")

        await load_catalog(store, "demo", [listing("mug")])
        assert (
            await refusal(shop.call(Policies.search, PolicyQuery(query="returns")))
        ).code == "not_published"
        assert (await refusal(shop.call(Delivery.options, Destination()))).code == "not_published"


async def test_a_shop_gives_its_own_terms(settings, tmp_path):
    (tmp_path / "terms.md").write_bytes(b"# Terms\r\n## Returns\r\nTen days.\r\n## Paying\r\nCash.\r\n")
    post = {"name": "Post", "price": "4.50", "free_from": 30, "days": [1, 2]}
    options = {"policies": {"folder": str(tmp_path)}, "delivery": {"country": "de", "methods": [post]}}
    awaited = listing("awaited", variants=[variant(id="awaited", stock=0, backorder=True)])
    async with serving(
        settings.changed(adapters={"builtin": {"options": options}}), listing("mug"), awaited
    ) as shop:
        [policy] = (await shop.call(Policies.search, PolicyQuery(query="return"))).policies
        assert (policy.title, policy.text) == ("Terms: Returns", "Ten days.")

        await shop.edit("mug", 2)
        [paid] = (await shop.call(Delivery.options, Destination(country="DE"))).options
        assert (paid.price, paid.earliest < paid.latest) == (usd("4.50"), True)
        await shop.edit("awaited")
        [free] = (await shop.call(Delivery.options, Destination())).options
        assert (free.price, free.earliest, "backorder" in free.note) == (usd(0), None, True)

        assert "DE" in (await refusal(shop.call(Delivery.options, Destination(country="FR")))).message
        assert (
            await refusal(shop.call(Delivery.options, Destination(country="France")))
        ).code == "invalid_input"


def test_delivery_dates_skip_weekends():
    friday = date(2027, 1, 1)
    assert [working_days_after(friday, days).day for days in (0, 1, 5, 6)] == [1, 4, 8, 11]
    assert working_days_after(date(2027, 1, 2), 0) == date(2027, 1, 4)
