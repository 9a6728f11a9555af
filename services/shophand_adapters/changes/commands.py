"""Takes `changes.commands`. A command is only a pointer: what to write, and whether to, is the ledger's word."""

from collections.abc import Mapping

from shophand.backend.contract import Capability
from shophand.bus import Subscription
from shophand.changes.journal import WRITES
from shophand.changes.kind import all_kinds
from shophand.changes.ledger import Ledger
from shophand.events.changes import COMMANDS, RESULTS, WriteFinished, WriteOrdered
from shophand.runtime import Runtime
from shophand.telemetry import log
from shophand_adapters.changes.batch import Batch
from shophand_adapters.changes.writer import Writer

_MAX_IN_FLIGHT = 50


async def start(runtime: Runtime, adapter: str, capabilities: Mapping[str, Capability]) -> None:
    """Write the changes that the gate routes to this adapter, with its capabilities by name."""
    ledger = Ledger(runtime.store, runtime.settings.approval)
    kinds = all_kinds()  # Loading them also makes their previews known to the adapter service.
    await runtime.store.prepare(WRITES)

    async def write(command: WriteOrdered) -> None:
        if command.adapter != adapter:
            return
        change = await ledger.record(command.shop, command.change)
        if (
            change is None
            or change.status != "applying"
            or not change.route
            or change.route.adapter != adapter
        ):
            log.info("ignored a command for a change that is not applying here", change=command.change)
            return
        if not command.digest == change.digest == change.current_digest():
            log.warning("ignored a command whose digest is not the change's", change=command.change)
            return
        kind = kinds[change.kind]
        writer = Writer(change, kind, capabilities[kind.capability], runtime.settings)
        for number, lines in enumerate(change.batches()):
            await Batch(runtime.store, writer, number, lines).finish()
        finished = WriteFinished(id=f"{change.id}-written", shop=change.shop, change=change.id)
        await runtime.bus.publish(RESULTS, finished)

    runtime.bus.subscribe(Subscription(COMMANDS, f"adapters.{adapter}", write, max_in_flight=_MAX_IN_FLIGHT))
