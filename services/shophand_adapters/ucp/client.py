"""One UCP operation, over REST or MCP. Nothing here can complete a checkout."""

import asyncio
import json
import re
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError
from ucp_sdk.models.schemas.common.types.error_response import ErrorResponse
from ucp_sdk.models.schemas.shopping.cart import Cart
from ucp_sdk.models.schemas.shopping.catalog_lookup import GetProductResponse, LookupResponse
from ucp_sdk.models.schemas.shopping.catalog_search import SearchResponse
from ucp_sdk.models.schemas.shopping.checkout import Checkout

from shophand.errors import Refusal
from shophand_adapters.mcp.server import ErrorAnswer, McpServer
from shophand_adapters.remote import Answer, BadAnswer, Remote
from shophand_adapters.ucp.discovery import Agreement, negotiate
from shophand_adapters.ucp.options import CART, CHECKOUT, LOOKUP, SEARCH, UcpOptions

T = TypeVar("T", bound=BaseModel)

PROFILE_SECONDS = 600
LONGEST_PAUSE = 300
"""Seconds. A shop that asks for more is tried again sooner, or one bad header would close the shop."""
_NOT_UCP = "The shop must answer as the UCP specification says. Check that it can fetch your profile."


@dataclass(frozen=True)
class UcpOperation(Generic[T]):
    name: str
    capability: str
    verb: str
    path: str
    argument: str
    """What the MCP binding calls the body."""
    answer: type[T]


SEARCH_CATALOG = UcpOperation("search_catalog", SEARCH, "POST", "/catalog/search", "catalog", SearchResponse)
LOOKUP_CATALOG = UcpOperation("lookup_catalog", LOOKUP, "POST", "/catalog/lookup", "catalog", LookupResponse)
GET_PRODUCT = UcpOperation("get_product", LOOKUP, "POST", "/catalog/product", "catalog", GetProductResponse)
CREATE_CART = UcpOperation("create_cart", CART, "POST", "/carts", "cart", Cart)
GET_CART = UcpOperation("get_cart", CART, "GET", "/carts/{id}", "cart", Cart)
UPDATE_CART = UcpOperation("update_cart", CART, "PUT", "/carts/{id}", "cart", Cart)
CREATE_CHECKOUT = UcpOperation(
    "create_checkout", CHECKOUT, "POST", "/checkout-sessions", "checkout", Checkout
)


@dataclass(frozen=True)
class _Request:
    operation: UcpOperation[Any]
    body: dict[str, Any] | None
    id: str | None
    key: str


def refusal_from(messages: list[Any] | None) -> Refusal | None:
    """For the first of the shop's messages that is an error."""
    for message in messages or ():
        if message.type == "error":
            code = message.code if re.fullmatch(r"[a-z][a-z0-9_]{0,47}", message.code) else "refused"
            # To us `unavailable` is an outage. To a shop it is an item that cannot be had.
            return Refusal("item_unavailable" if code == "unavailable" else code, message.content[:500])
    return None


def _told_to_wait() -> BadAnswer:
    return BadAnswer(
        "the shop is busy, or limits the rate of requests.", "Wait, or ask it for a higher limit."
    )


class UcpClient:
    def __init__(self, remote: Remote, server: McpServer, options: UcpOptions) -> None:
        self.currency = options.currency
        self.context = {"currency": options.currency} | (
            {"address_country": options.country} if options.country else {}
        )
        self._remote, self._server, self._options = remote, server, options
        self._agreed: tuple[Agreement, float] | None = None
        self._negotiating = asyncio.Lock()
        self._quiet_until = 0.0

    async def agreement(self) -> Agreement:
        async with self._negotiating:
            if self._agreed is None or time.monotonic() > self._agreed[1]:
                self._agreed = (
                    await negotiate(self._remote, self._options),
                    time.monotonic() + PROFILE_SECONDS,
                )
            return self._agreed[0]

    async def call(
        self,
        operation: UcpOperation[T],
        body: BaseModel | None = None,
        *,
        id: str | None = None,
        key: str | None = None,
    ) -> T:
        """Raises the shop's `Refusal`, `BadAnswer` or `TimeoutError`."""
        if time.monotonic() < self._quiet_until:
            raise _told_to_wait()
        agreed = await self.agreement()
        if operation.capability not in agreed.capabilities:
            raise Refusal("unsupported", f"This shop does not offer {operation.capability}.")
        sent = body.model_dump(mode="json", exclude_none=True, by_alias=True) if body else None
        # A shop refuses a key that comes back with another body, and the cart may have moved between tries.
        once = str(uuid.uuid5(uuid.NAMESPACE_URL, json.dumps([key, id, sent])) if key else uuid.uuid4())
        over = self._rest if agreed.transport == "rest" else self._mcp
        answer = await over(agreed, _Request(operation, sent, id, once))
        if answer.status in (429, 503):
            asked = answer.retry_after or ""
            self._quiet_until = time.monotonic() + min(
                float(asked) if asked.isdecimal() else 0, LONGEST_PAUSE
            )
            raise _told_to_wait()
        if answer.status < 500 and answer.status not in (401, 403):
            with suppress(ValidationError):
                error = ErrorResponse.model_validate_json(answer.text)
                if error.ucp.status == "error" and (refusal := refusal_from(error.messages)):
                    raise refusal
        if answer.status not in (200, 201):
            self._agreed = None  # The shop may have moved on to another version or endpoint.
            raise answer.unexpected(_NOT_UCP)
        return answer.parse(operation.answer, _NOT_UCP)

    async def _rest(self, agreed: Agreement, request: _Request) -> Answer:
        operation, body = request.operation, request.body
        headers = {"UCP-Agent": f'profile="{agreed.profile}"', "Request-Id": str(uuid.uuid4())}
        if body is not None:
            headers["Idempotency-Key"] = request.key
            if request.id and agreed.version == "2026-04-08":  # Later versions have it in the path alone.
                body = body | {"id": request.id}
        url = agreed.endpoint.rstrip("/") + operation.path.format(id=quote(request.id or "", safe=""))
        return await self._remote.send(
            operation.verb, url, None if body is None else json.dumps(body), headers
        )

    async def _mcp(self, agreed: Agreement, request: _Request) -> Answer:
        meta = {"ucp-agent": {"profile": agreed.profile}, "idempotency-key": request.key}
        given = {"meta": meta, "id": request.id, request.operation.argument: request.body}
        arguments = {name: value for name, value in given.items() if value is not None}
        try:
            outcome = await self._server.call(request.operation.name, arguments, url=agreed.endpoint)
        except BadAnswer as bad:
            if isinstance(bad, ErrorAnswer) and isinstance(bad.data, dict) and "retry_after" in bad.data:
                return Answer(429, "", str(bad.data["retry_after"]))
            self._agreed = None
            raise
        return Answer(200, outcome.structured or outcome.text)
