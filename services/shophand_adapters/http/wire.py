"""The contract as it looks over HTTP. The client and the OpenAPI document both follow from this."""

from collections.abc import Iterable
from functools import cache

from pydantic import Field

from shophand.backend.contract import OPERATIONS, Capability, Operation
from shophand.backend.shop_tools import ShopActions, ShopTools
from shophand.errors import SetupError
from shophand.events.base import Payload
from shophand.packs import provided
from shophand_adapters.backends import layers

REFUSED = 422
NOT_IMPLEMENTED = 501
IDEMPOTENCY_KEY = "Idempotency-Key"
_ONLY_OVER_MCP = {ShopTools.capability, ShopActions.capability}


class Refused(Payload):
    """The caller asked for something that is not allowed or not there. Nothing was changed."""

    code: str = Field(
        pattern=r"^[a-z][a-z0-9_]{0,47}$",
        examples=["not_found", "sign_in", "forbidden", "out_of_stock", "unknown_filter", "stale"],
    )
    """Stable. Use the one that the operation names, if it names one."""
    message: str = Field(min_length=1)
    """What to do next, for the model or a person. The first 1,000 characters are used."""


def path_of(operation: Operation) -> str:
    return f"/{operation.capability}/{operation.method}"


@cache
def _capabilities() -> dict[str, type[Capability]]:
    provided("contract", Operation)  # Importing a module declares its capabilities.
    ours = _ONLY_OVER_MCP | {layer.offers.capability for layer in layers()}
    named = {vars(it)["capability"]: it for it in Capability.__subclasses__() if "capability" in vars(it)}
    return {name: named[name] for name in sorted(named.keys() - ours)}


def capabilities_named(names: Iterable[str] | None = None) -> dict[str, type[Capability]]:
    """By default, all that a server can offer. Raises `SetupError`."""
    known = _capabilities()
    wanted = list(known if names is None else names)
    if unknown := [name for name in wanted if name not in known]:
        raise SetupError(f"There is no capability {unknown[0][:60]!r}. They are {', '.join(known)}.")
    return {name: known[name] for name in wanted}


def operations_of(capability: str) -> list[Operation]:
    return [operation for operation in OPERATIONS.values() if operation.capability == capability]
