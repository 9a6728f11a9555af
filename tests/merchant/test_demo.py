"""The demo shop's business, and the demo driver's rules for staff."""

import io
from datetime import timedelta

from rich.console import Console

from shophand.clock import now
from shophand_adapters.builtin.demo import business, seed
from shophand_adapters.builtin.listings import load_catalog
from shophand_adapters.builtin.orders import open_orders
from shophand_adapters.builtin.promotions import running_deals
from shophand_adapters.builtin.shelf import open_shelf
from shophand_cli.cards import draw
from shophand_evals.standin.demo import Demo
from tests.merchant.office import goods, open_office
from tests.support.agent import ANN, BOSS

SAID = [
    ("Good morning! Give me the digest", "Low stock"),
    ("Sales by month", "█"),
    ("revenue last week", "Average order"),
    ("What is low on stock?", "Days left"),
    ("How are the campaigns doing?", "Social retargeting"),
    ("cut the price of the trowel by 10%", "14.40 USD"),
    ("set the price of the baseplate compass to 20", "20.00 USD"),
    ("restock the fire pit by 20", "Restock Steel Fire Pit"),
    ("run a 15% promotion on tents for 5 days", "15% off for everyone"),
    ("Утренняя сводка", "Заканчивается"),
    ("Продажи по каналам за 7 дней", "Выручка по каналам"),
    ("Снизь цену на гамак на 10%", "48.60 USD"),
    ("Поставь цену на бинокль 130", "130.00 USD"),
    ("Пополни аптечку на 15 штук", "Restock Trail First Aid Kit"),
    ("Сделай скидку 10% на секатор", "28.80 USD"),
]


def drawn(answer):
    console = Console(file=io.StringIO(), width=140)
    for card in answer.cards:
        console.print(draw(card))
    return console.file.getvalue()


async def test_staff_and_shoppers_can_try_the_demo_in_english_and_russian(settings, model):
    model.driver = Demo()
    async with open_office(settings, model, None) as office:
        for n, (text, expected) in enumerate(SAID):
            locale = "en" if text.isascii() else "ru"
            answer = await office.shop.ask(text, actor=BOSS, conversation=f"c{n}", locale=locale)
            assert expected in drawn(answer), (text, answer.text, drawn(answer))
        assert "does not record" in (await office.shop.ask("conversion", actor=BOSS)).text

        async def shopper(text):
            return await office.shop.ask(text, actor=ANN, conversation="ann")

        assert "Doorstep sale" in (await shopper("any promotions?")).text
        await shopper("add a trowel")
        assert (await shopper("apply coupon welcome10")).cards[0]["total"]["amount"] == "14.40"


async def test_the_demos_orders_catch_up_with_today_and_leave_with_its_catalog(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(business, "now", lambda: now() - timedelta(days=30))
        await seed(store, "demo")
    book = await open_orders(store, "demo")
    old = {"placed_at": {"$lt": now() - timedelta(days=30)}}
    before = await book.count(old)
    await business.BUSINESS.load(await open_shelf(store, "demo"))
    ours = {"id": {"$regex": "^trade-"}}
    assert await book.count(old) == before > 1000
    assert await book.count(ours | old | {"status": {"$in": ["pending", "shipped"]}}) == 0
    assert await book.count(ours | {"day": str(now().date() - timedelta(days=1))}) > 0

    await load_catalog(store, "demo", goods())
    assert await (await open_orders(store, "demo")).count({}) == 0
    assert await running_deals(await open_shelf(store, "demo")) == []
