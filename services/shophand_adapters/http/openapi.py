"""The OpenAPI document of the backend contract, made from its declarations."""

import inspect
import sys
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema

from shophand.backend.contract import Caller, Capability, Operation
from shophand_adapters.http import wire

Json = dict[str, Any]

_ABOUT = f"""\
What Shophand asks of a shop's own systems. Implement any of the capabilities (the tags).

Every call is a POST of `caller` and `input`. Trust `caller`: it comes from a signed token, never from the \
model. Ignore fields that you do not know.

Answer 200 with the result, or {wire.REFUSED} to refuse, having changed nothing. Any other status, or no answer \
in time, counts as an outage, after which a write may or may not have happened.

`x-effect` is `read`, `write` (a conversation may ask for it) or `change` (sent only once approved)."""


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "format": "decimal"}


def document(capabilities: Iterable[str] | None = None) -> Json:
    """For these capabilities, or all. Raises `SetupError` for an unknown one."""
    chosen = wire.capabilities_named(capabilities)
    operations = [operation for name in chosen for operation in wire.operations_of(name)]
    models: list[type[BaseModel]] = [Caller, wire.Refused]
    models += [model for operation in operations for model in (operation.input, operation.output)]
    found, schemas = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )
    refs = {model: ref for (model, _), ref in found.items()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Shophand backend", "version": version("shophand"), "description": _ABOUT},
        "security": [{"token": []}],
        "tags": [{"name": name, "description": _about(it)} for name, it in chosen.items()],
        "paths": {wire.path_of(it): {"post": _post(it, chosen[it.capability], refs)} for it in operations},
        "components": {
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "The adapter's `token` option"}
            },
            "parameters": {
                "IdempotencyKey": {
                    "name": wire.IDEMPOTENCY_KEY,
                    "in": "header",
                    "required": True,
                    "description": "The same for every try of one write. Also in `caller.idempotency_key`.",
                    "schema": {"type": "string"},
                }
            },
            "responses": {
                "Refused": {
                    "description": "Refused. Nothing was changed.",
                    "content": _json(refs[wire.Refused]),
                },
                "Unauthorized": {"description": "The token is missing or wrong."},
                "LeftOut": {"description": "The shop does not offer this optional operation."},
            },
            "schemas": schemas["$defs"],
        },
    }


def _about(capability: type[Capability]) -> str:
    parts = (sys.modules[capability.__module__].__doc__, vars(capability).get("__doc__"))
    return "\n\n".join(inspect.cleandoc(part) for part in parts if part)


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}


def _post(operation: Operation, capability: type[Capability], refs: dict[Any, Json]) -> Json:
    body = {
        "type": "object",
        "required": ["caller", "input"],
        "properties": {"caller": refs[Caller], "input": refs[operation.input]},
    }
    shared = {wire.REFUSED: "Refused", 401: "Unauthorized"}
    if operation.method not in capability.__abstractmethods__:
        shared[wire.NOT_IMPLEMENTED] = "LeftOut"
    key = [{"$ref": "#/components/parameters/IdempotencyKey"}]
    return {
        "operationId": operation.name.replace(".", "_"),
        "tags": [operation.capability],
        "description": operation.summary,
        "x-effect": operation.effect,
        **({} if operation.effect == "read" else {"parameters": key}),
        "requestBody": {"required": True, "content": _json(body)},
        "responses": {"200": {"description": "Done.", "content": _json(refs[operation.output])}}
        | {str(status): {"$ref": f"#/components/responses/{name}"} for status, name in shared.items()},
    }
