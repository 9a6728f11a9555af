"""What the ledger holds, for Prometheus. Every approval process reports the same figures."""

from collections import Counter

from shophand import metrics
from shophand.changes.change import WAITING
from shophand.changes.kind import all_kinds
from shophand.changes.ledger import CHANGES
from shophand.runtime import Runtime

EVERY_SECONDS = 15

_UNSETTLED = [*WAITING, "applying", "outcome_unknown"]


async def count_pending(runtime: Runtime) -> None:
    # With the kinds named, an index alone answers it.
    where = {"kind": {"$in": list(all_kinds())}, "status": {"$in": _UNSETTLED}}
    by_status = {"$group": {"_id": "$status", "n": {"$sum": 1}}}
    counts = Counter[str]()
    for shop in runtime.settings.shops:
        groups = await runtime.store.of(CHANGES, shop).aggregate(where, by_status)
        counts.update({group["_id"]: group["n"] for group in groups})
    for status in _UNSETTLED:
        metrics.PENDING_CHANGES.labels(status).set(counts[status])
