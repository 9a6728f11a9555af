"""The main tools of the travel, telecom and ticketing packs, each in a whole turn."""

from shophand.clock import new_id
from shophand.identity import Actor
from shophand_cli.groundwork import seed_packs
from shophand_packs.telecom.builtin.tariff import LINES
from shophand_packs.ticketing.backend.house import Books
from shophand_packs.travel.builtin.inventory import Inventory, days_from
from tests.bench import ticketing
from tests.merchant.office import day
from tests.support.agent import BOSS


async def measure(site):
    await _travel(site)
    await _telecom(site)
    await _ticketing(site)


async def _travel(site):
    await seed_packs(site.store, site.settings, "travel")
    inventory = Inventory(site.store, "travel")
    [tejo] = await inventory.services("stay", ["tejo"])
    hotels = [tejo.model_copy(update={"key": f"h{n}"}) for n in range(site.size.hotels_in_a_city)]

    def add(some):
        return inventory.add(some, [(it, night, 30) for it in some for night in days_from(day(0), 30)])

    await add(hotels[: len(hotels) // 10])  # The report takes at most 50 hotels.
    month = {"first": str(day(-1)), "last": str(day(-30))}
    await site.time_tool("a month's occupancy", "get_occupancy", month, shop="travel", who=BOSS)
    await add(hotels)
    week, where = (
        {"check_in": str(day(-7)), "check_out": str(day(-14))},
        {"shop": "travel", "conversation": "trip"},
    )
    await site.time_tool("stays for a week", "search_stays", {"city": "Лиссабон", **week}, shop="travel")
    await site.time_tool("stays in a small city", "search_stays", {"city": "Porto", **week}, shop="travel")
    stay = (await site.use("search_stays", {"city": "Lisbon", **week}, **where))["trips"][0]["ref"]
    await site.time_tool("a quote", "get_quote", {"trips": [stay]}, **where)


async def _telecom(site):
    await seed_packs(site.store, site.settings, "telecom")
    lines = site.store.of(LINES, "telecom")
    line = await lines.find_one({"id": "ann-1"})
    copies = (
        {"_id": f"telecom/{n}", "id": str(n), "person": f"shopper:{n}"} for n in range(site.size.phone_lines)
    )
    await lines.insert(*(line | it for it in copies))
    where = {"shop": "telecom", "conversation": "plans"}
    own = (await site.use("get_account", **where))["phone_lines"][0]["ref"]
    await site.time_tool("compare plans", "present_plan_comparison", {"line": own}, **where)
    await site.time_tool("plan mix", "get_plan_mix", shop="telecom", who=BOSS)


async def _ticketing(site):
    for n in range(8):
        await ticketing.fill(Books(site.store, "ticketing"), site.size.seats_of_an_event, f"gig{n}")

    async def buyer():
        where = {"shop": "ticketing", "who": Actor(id=new_id()), "conversation": new_id()}
        event = {"event": (await site.use("find_events", **where))["events"][0]["ref"]}
        return where, event, (await site.use("get_seats", event, **where))["sections"][0]["ref"]

    def hold(ready):
        where, _, section = ready
        return site.use("hold_seats", {"section": section, "quantity": 2}, **where)

    where, event, _ = await buyer()
    await site.time_tool("eight half-sold events", "present_events", shop="ticketing")
    await site.time_tool("seat map", "present_seat_map", event, **where)
    await site.time("Turn: hold seats", "HTTP", hold, buyer, runs=3)
    await site.time_tool("ticket pacing", "get_pacing", shop="ticketing", who=BOSS)
