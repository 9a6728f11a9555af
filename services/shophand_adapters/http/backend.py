"""Each operation is one POST to the shop's server."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from pydantic import BaseModel, Field

from shophand.backend.contract import Backend, Caller, Capability, Operation
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.http import wire
from shophand_adapters.remote import Remote, RemoteOptions, open_remote, read_options

_MAX_MESSAGE = 1000


class _Public(BaseModel):
    offers: tuple[str, ...] = Field(min_length=1)
    """The capabilities that the server implements."""


class _Options(_Public, RemoteOptions):
    pass


class HttpBackend(Backend):
    @classmethod
    def capabilities(cls, options: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(wire.capabilities_named(read_options(_Public, options, "http").offers))

    @classmethod
    @asynccontextmanager
    async def open(cls, options: Mapping[str, Any], store: Store) -> AsyncIterator[Sequence[Capability]]:
        given = read_options(_Options, options, "http")
        async with open_remote(given) as remote:
            url = str(given.url).rstrip("/")
            yield [
                type(
                    f"Http{capability.__name__}",
                    (capability,),
                    {it.method: staticmethod(_caller_of(remote, url, it)) for it in wire.operations_of(name)},
                )()
                for name, capability in wire.capabilities_named(given.offers).items()
            ]


def _caller_of(
    remote: Remote, url: str, operation: Operation
) -> Callable[[Caller, BaseModel], Awaitable[BaseModel]]:
    path = wire.path_of(operation)
    described = f"`shophand openapi {operation.capability}` describes"

    async def call(caller: Caller, request: BaseModel) -> BaseModel:
        headers = {wire.IDEMPOTENCY_KEY: caller.idempotency_key} if caller.idempotency_key else {}
        TraceContextTextMapPropagator().inject(headers)
        body = f'{{"caller":{caller.model_dump_json()},"input":{request.model_dump_json()}}}'
        answer = await remote.send("POST", url + path, body, headers)
        if answer.status == 200:
            return answer.parse(operation.output, f"Answer with the JSON that {described}.")
        if answer.status == wire.REFUSED:
            refused = answer.parse(
                wire.Refused, 'Refuse with {"code": "not_found", "message": "…"} or the like.'
            )
            raise Refusal(refused.code, refused.message[:_MAX_MESSAGE])
        if answer.status == wire.NOT_IMPLEMENTED:
            raise Refusal("unsupported", "This shop's systems do not offer this. Point to its support.")
        raise answer.unexpected(
            f"Answer POST {path} with 200, or refuse with {wire.REFUSED}, as {described}. "
            "Any other status counts as an outage."
        )

    return call
