"""Reports, and what an operator lists."""

import asyncio

from shophand.events.audit import AUDIT
from shophand.events.dead_letters import DEAD_LETTERS, DeadLettered
from tests.audit.harness import load
from tests.bench.audit import batch
from tests.support.agent import BOSS


async def measure(site):
    for first in range(0, site.size.audited_turns, 1000):
        await load(site.store, *map(AUDIT.decode, batch(first, 1000)))
    await site.time_get("Report: 90 days", "/v1/reports", "release-0001", BOSS, days=90)
    await site.time_get(
        "Report: a year of approvals as CSV", "/v1/reports/approvals.csv", "chg_", BOSS, days=366, limit=5000
    )
    await site.time_command("Report: 90 days", "report", "--days", 90, holds="chg_")
    await site.time_console("Report", "reports", "tbody tr", 10)

    fields = {"shop": "demo", "topic": "conversation.turns", "group": "agent", "value": b"{}" * 400}
    letters = (
        DeadLettered(key=f"c{n}", reason="type: it is missing, and so is the conversation", **fields)
        for n in range(site.size.dead_letters)
    )
    await asyncio.gather(*(site.bus.publish(DEAD_LETTERS, letter) for letter in letters))
    await site.time_command("Dead letters", "dead-letters", "list", holds="missing", through_gateway=False)
    await site.time_command("Switches", "switch", "list", "--json", holds="{", through_gateway=False)
