"""The whole pack on the demo driver, as a shopper and a member of staff would use it."""

from datetime import timedelta

from shophand.clock import now
from shophand.identity import Actor
from shophand_cli.cards import draw
from shophand_cli.terminal import out
from shophand_evals.standin import Demo
from shophand_packs.ticketing.backend.house import Books
from shophand_packs.ticketing.demo import seed
from tests.orders.counter import open_counter
from tests.packs.ticketing.box import SHOPS
from tests.support.agent import ANN, BOSS


def drawn(answer):
    with out.capture() as captured:
        for card in answer.cards:
            out.print(draw(card), width=120)
    return captured.get()


async def test_a_shopper_buys_seats_together_and_staff_release_more(mongodb, mongodb_url):
    limits = {
        "keys": {"gateway": "a key of the gateway's, long enough to use"},
        "limits": {"other": {"seats_released": 20}},
    }
    async with open_counter(mongodb, mongodb_url, [], shops=SHOPS, approval=limits) as counter:
        shop = counter.shop
        shop.model.driver = Demo()
        for _ in range(2):
            await seed(shop.store, shop.id)
        assert "Sold out" in drawn(await shop.ask("What's on?"))
        seat_map = await shop.ask("seats for the third one")
        assert "$69.70 each ($60.00 + $7.20 Booking fee + $2.50 Venue levy)" in drawn(seat_map)
        best = seat_map.cards[0]["sections"][1]["best"]
        assert f"Balcony {', '.join(best)}: $72.20, held until" in drawn(
            await shop.ask("hold 2 in the balcony")
        )
        (purchase,) = (await shop.ask("buy them")).cards
        assert (await counter.confirm(purchase, ANN)).status == "applied"
        assert "$72.20, bought" in drawn(await shop.ask("my tickets", conversation="c2"))
        assert "may have 4 seats" in (await shop.ask("hold 3 for the quartet", conversation="c2")).text

        await shop.ask("hold 2")
        (late,) = (await shop.ask("buy them")).cards
        await Books(shop.store, shop.id).holds.update_many(
            {}, {"$set": {"until": now() - timedelta(seconds=1)}}
        )
        await counter.press(late, "confirm", ANN)
        assert (
            "has run out, and nothing was charged. Hold seats again"
            in (await counter.outcome(late)).problem.message
        )
        assert "no longer on sale" in (await shop.ask("seats for the Founders Gala")).text
        assert "last is before first" in (await shop.ask("events 2090-02-01 to 2090-01-01")).text
        assert "dates are past" in (await shop.ask("events 2020-02-01")).text

        async def staff(text, actor=BOSS):
            return await shop.ask(text, actor=actor, conversation=actor.id)

        rows = {row[0]: row[2:] for row in (await staff("How are events selling?")).cards[0]["rows"]}
        assert rows["Nell Okafor Live"][:5] == ["98", "100", "0", "0", "42"]
        assert (rows["Nell Okafor Live"][-1], rows["Midnight Quartet"][-1]) == ("Sold out", "Behind")
        seller = Actor(id="sal", role="staff", permissions=("*",), seller="acme")
        assert "not to a seller" in (await staff("How are events selling?", seller)).text
        assert "has 28 withheld" in (await staff("release 29 balcony seats for Nell Okafor")).text
        (release,) = (await staff("release 14 balcony seats for Nell Okafor")).cards
        assert "no free seat" in (await shop.ask("hold 2 in the balcony for Nell Okafor")).text
        (await counter.press(release, "approve", BOSS)).raise_for_status()
        await shop.press("apply_change", BOSS, BOSS.id, change=release["ref"])
        assert (await counter.outcome(release)).status == "applied"
        assert "Balcony C" in drawn(await shop.ask("hold 2 in the balcony for Nell Okafor"))
        assert "seats_released" in (await staff("release 7 balcony seats for Nell Okafor")).text
