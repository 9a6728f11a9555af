"""200 buyers race for 50 seats on Kafka, against two adapters services that share only the store."""

import asyncio
from collections import Counter
from random import Random

from shophand.backend.changes import Approved
from shophand_packs.ticketing.backend.holding import BuiltinHolds, BuiltinPurchases
from shophand_packs.ticketing.backend.house import Books
from shophand_packs.ticketing.contract import HoldId
from tests.packs.ticketing.box import adapters, caller, house, wish

CAP = 3


async def test_200_buyers_race_for_50_seats_and_none_is_sold_twice_or_past_the_cap(
    kafka_settings, store, monkeypatch
):
    settings, dice, served, hold = (
        kafka_settings.changed(kafka={"partitions": 4}),
        Random(8),
        Counter(),
        BuiltinHolds.hold,
    )

    async def counted(self, *arguments):
        served[self] += 1
        return await hold(self, *arguments)

    monkeypatch.setattr(BuiltinHolds, "hold", counted)
    async with adapters(settings) as one, adapters(settings) as other:
        async with asyncio.timeout(60):
            while len(served) < 2:  # Until each has some partitions.
                assert await one(caller("early"), wish(1)) == "not_found"
        served.clear()
        books = Books(store, "demo")
        await books.put(house(*["o" * 10] * 5, cap=CAP))

        async def rush(wishes):
            tries = (dice.choice((one, other))(caller(name), wish(quantity)) for name, quantity in wishes)
            return list(zip((name for name, _ in wishes), await asyncio.gather(*tries), strict=True))

        # Two greedy buyers get in first, each in three conversations at once, and then join the crowd.
        results = await rush([(f"buyer-{n}", 2) for n in range(2) for _ in range(3)])
        results += await rush([(f"buyer-{n}", dice.choice((1, 1, 2, 3))) for n in range(200)])

    won = [(name, it) for name, it in results if not isinstance(it, str)]
    sales = ((caller(name), Approved(change=it.id, request=HoldId(hold=it.id), lines=[])) for name, it in won)
    await asyncio.gather(*(BuiltinPurchases(store).apply(*sale) for sale in sales))
    sold = [seat for it in await books.holds.find({"state": "bought"}) for seat in it["seats"]]
    assert len(sold) == len(set(sold)) == 50
    assert sorted(sold) == sorted(seat for _, it in won for seat in it.seats)
    assert max(Counter(name for name, it in won for _ in it.seats).values()) <= CAP
    refusals = {it for _, it in results if isinstance(it, str)}
    assert {"sold_out", "ticket_cap"} <= refusals <= {"sold_out", "ticket_cap", "not_together"}
    assert len(served) == 2
