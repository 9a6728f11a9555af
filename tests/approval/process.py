"""An approval or adapter process for the Kafka tests: `python -m tests.approval.process SERVICE [doomed]`.

A doomed process stops a change dead at the step that the test has set a trap for, and waits to be killed.
"""

import asyncio
import operator
import sys
from contextlib import suppress

from shophand import telemetry
from shophand.bus.kafka_group import GroupReader
from shophand.bus.outbox import Outbox
from shophand.changes.change import Change
from shophand.runtime import open_runtime
from shophand.settings import load_settings
from shophand.store import Table
from shophand_adapters.changes.batch import Batch
from shophand_approval import deciding, outcomes, service
from shophand_approval.records import Records
from shophand_approval.reservations import Locks
from tests.approval.shop import Shop, install_refunds, routes_of

TRAPS = Table("test_traps")
SHARES = Table("test_shares")


def lay_traps(store, shop):
    async def reach(step, change=None):
        trap = {"change": change.id if isinstance(change, Change) else change, "step": step}
        if await store.of(TRAPS, "demo").update_one(trap, {"$set": {"sprung": True}}):
            while True:  # No deadline may rescue it.
                with suppress(asyncio.CancelledError):
                    await asyncio.Event().wait()

    def around(owner, name, before=None, after=None):
        original = getattr(owner, name)

        async def wrapped(*arguments, **options):
            if before:
                await before(*arguments)
            result = await original(*arguments, **options)
            if after:
                await after(*arguments)
            return result

        setattr(owner, name, wrapped)

    def sending(_, document):
        return reach(f"stored_{statuses.get(document['_id'])}", document["_id"])

    async def moving(_, change, status):
        statuses[change.id] = status

    statuses = {}
    around(deciding, "_approve", before=lambda _, change, *__: reach("decision_taken", change))
    around(Records, "move", before=moving)
    around(Outbox, "send", before=sending)
    around(Locks, "take", after=lambda locks, _: reach("in_the_gates_transaction", locks._change))
    around(outcomes, "_close", before=lambda _, change, *__: reach("result_taken", change))
    around(Batch, "_begin", before=lambda batch: reach("command_taken", batch._writer.change))
    around(Batch, "finish", after=lambda batch: reach("batch_stamped", batch._writer.change))
    shop.reach = reach


def report_shares(store, name):
    assigned = GroupReader.on_partitions_assigned

    async def reporting(self, partitions):
        await assigned(self, partitions)
        share = {"process": name, "topic": self.lanes.subscription.topic.name}
        await store.of(SHARES, "demo").update_one(share, {"$set": {"count": len(partitions)}}, upsert=True)

    GroupReader.on_partitions_assigned = reporting


async def main(name, *doomed):
    settings = load_settings()
    telemetry.configure(name, settings.telemetry)
    install_refunds(operator.setitem)
    async with open_runtime(settings, name, kafka=True) as runtime:
        shop = Shop(runtime.store)
        shop.batch, shop.idempotent = 1, False
        if doomed:
            lay_traps(runtime.store, shop)
        report_shares(runtime.store, "-".join([name, *doomed]))
        await (service.start(runtime, routes_of(settings)) if name == "approval" else shop.serve(runtime))
        await runtime.start()
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
