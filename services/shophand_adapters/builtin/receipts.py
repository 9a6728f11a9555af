"""Makes an approved write take effect once for its idempotency key."""

from shophand.backend.contract import Caller
from shophand.clock import now
from shophand.errors import Refusal
from shophand.store import Store, Table

RECEIPTS = Table("shop_receipts")


async def is_first_try(within: Store, caller: Caller) -> bool:
    """Call it first in the write's transaction: the receipt is kept only if the write is."""
    if not caller.idempotency_key:
        raise Refusal("invalid_input", "idempotency_key: a change needs one")
    receipts, key = within.of(RECEIPTS, caller.shop), {"_id": f"{caller.shop}/{caller.idempotency_key}"}
    if await receipts.find_one(key):
        return False
    await receipts.insert(key | {"at": now()})
    return True
