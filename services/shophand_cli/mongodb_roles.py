"""Which service may write which collection, and setting MongoDB up that way."""

from pymongo.errors import OperationFailure

from shophand.audit.records import RECORDS
from shophand.audit.tallies import TALLIES
from shophand.changes.journal import WRITES
from shophand.changes.ledger import CHANGES
from shophand.conversations import CONVERSATIONS, STEPS
from shophand.erasure.tombstones import ORDERS, tombstones_of
from shophand.errors import SetupError
from shophand.memory.facts import CONSENTS, FACTS
from shophand.settings import Settings
from shophand.spending import SPENDING
from shophand.store import Document, Table, open_store
from shophand.switches import SWITCHES
from shophand_agent.records import TURNED_AWAY
from shophand_agent.releases import RELEASES
from shophand_agent.toolkits.merchant.sets import SETS
from shophand_approval.reservations import COUNTERS, LOCKS
from shophand_audit.keeping import COUNTED
from shophand_gateway import rates
from shophand_memory.storage import MARKS

_READ = ["find"]
_WRITE = ["find", "insert", "update", "remove", "createIndex"]
_WHOLE_DATABASE = ""

_WRITTEN_BY = {
    "agent": (CONVERSATIONS, STEPS, TURNED_AWAY, RELEASES, SPENDING, SETS, tombstones_of("agent")),
    "approval": (CHANGES, COUNTERS, LOCKS, tombstones_of("approval")),
    "memory": (FACTS, CONSENTS, MARKS, SPENDING, tombstones_of("memory")),
    "gateway": (rates.COUNTERS, ORDERS),
    "audit": (RECORDS, TALLIES, COUNTED, tombstones_of("audit")),
}


def roles(settings: Settings) -> dict[str, list[Document]]:
    """Each service's privileges, in the form of MongoDB's `createRole`."""

    def on(collection: str, actions: list[str]) -> Document:
        return {"resource": {"db": settings.mongodb.database, "collection": collection}, "actions": actions}

    # The rest of what adapters hold, such as orders and Vendure's sessions, is for nobody else to read.
    of_adapters = [WRITES, *(tombstones_of(f"adapters.{name}") for name in settings.adapters)]
    readable: list[Table] = [SWITCHES, *of_adapters, *(it for own in _WRITTEN_BY.values() for it in own)]
    common = [on(_WHOLE_DATABASE, ["listCollections"]), on("format", ["find", "insert", "update"])]
    found = {
        service: common + [on(it.name, _WRITE if it in own else _READ) for it in readable]
        for service, own in _WRITTEN_BY.items()
    }
    # A role cannot name collections by a pattern, and each large import makes one with a new name.
    return found | {"adapters": [on(_WHOLE_DATABASE, [*_WRITE, "listCollections", "dropCollection"])]}


async def provision(settings: Settings, prefix: str) -> None:
    """Create the roles in the settings' database, or bring them up to date."""
    async with open_store(settings.mongodb) as store:
        try:
            known = {role["role"] for role in (await store.command("rolesInfo"))["roles"]}
            for service, privileges in roles(settings).items():
                command = "updateRole" if prefix + service in known else "createRole"
                await store.command(command, prefix + service, privileges=privileges, roles=[])
        except OperationFailure as error:
            reason = (error.details or {}).get("codeName", error.code)
            raise SetupError(
                f"Cannot set MongoDB's roles ({reason}). This takes an administrator in mongodb.url."
            ) from error
