"""The API's rules for tool definitions and for the schemas that it enforces while decoding."""

import re
from collections.abc import Iterator
from functools import lru_cache

import orjson

from shophand_evals.standin.rejection import Json, Rejected, check_fields, listed

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_PROPERTY_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_LOOKAROUND = re.compile(r"\(\?<?[=!]")
_TOOL_FIELDS = {
    "allowed_callers",
    "cache_control",
    "defer_loading",
    "description",
    "eager_input_streaming",
    "input_examples",
    "strict",
    "type",
}
_STRICT_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "minItems", "enum", "const"),
    *("anyOf", "allOf", "$ref", "$defs", "definitions", "$schema"),
    *("title", "description", "default", "examples", "format", "pattern"),
}
_MOST_STRICT_TOOLS, _MOST_OPTIONAL, _MOST_UNIONS = 20, 24, 16


def check_tools(body: Json) -> None:
    """Checks the tools and the output format, which share the limits on strict schemas."""
    output = body.get("output_config", {}).get("format")
    _check_once(orjson.dumps([body.get("tools", []), output]))


@lru_cache(maxsize=64)
def _check_once(definitions: bytes) -> None:
    tools, output = orjson.loads(definitions)
    names: set[str] = set()
    strict: dict[str, Json] = {}
    for index, tool in enumerate(listed(tools, "tools")):
        _check_tool(tool, f"tools.{index}")
        if tool["name"] in names:
            raise Rejected(f"tools: Tool names must be unique, but {tool['name']} is repeated")
        names.add(tool["name"])
        if tool.get("strict"):
            strict[f"tools.{index}.input_schema"] = tool["input_schema"]
    if tools and all(tool.get("defer_loading") for tool in tools):
        raise Rejected("tools: At least one tool must have defer_loading=false")
    if len(strict) > _MOST_STRICT_TOOLS:
        raise Rejected(f"tools: Too many strict tools ({len(strict)}); the limit is {_MOST_STRICT_TOOLS}")
    if output:
        strict["output_config.format.schema"] = output["schema"]
    _check_strict(strict)


def _check_tool(tool: Json, path: str) -> None:
    check_fields(tool, path, {"name", "input_schema"}, _TOOL_FIELDS)
    if not TOOL_NAME.fullmatch(tool["name"]):
        raise Rejected(f"{path}.name: String should match pattern '^{TOOL_NAME.pattern}$'")
    if tool.get("defer_loading") and tool.get("cache_control"):
        raise Rejected(f"{path}: cache_control cannot be set on a deferred tool")
    schema = tool["input_schema"]
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise Rejected(f"{path}.input_schema.type: Input should be 'object'")
    if schema.keys() & {"oneOf", "anyOf", "allOf"}:
        raise Rejected(f"{path}.input_schema: oneOf, allOf and anyOf are not supported at the top level")
    for node in _nodes(schema):
        for key in node.get("properties", ()):
            if not _PROPERTY_KEY.fullmatch(key):
                raise Rejected(f"{path}.input_schema: key {key!r} should match '^{_PROPERTY_KEY.pattern}$'")
    if "input_examples" in tool:
        _check_examples(tool["input_examples"], schema, f"{path}.input_examples")


def _check_examples(examples: object, schema: Json, path: str) -> None:
    import jsonschema  # Slow to import, and few requests carry examples.

    validator = jsonschema.Draft202012Validator(schema)
    for index, example in enumerate(listed(examples, path)):
        for error in validator.iter_errors(example):
            raise Rejected(f"{path}.{index}: {error.message}")


def _nodes(schema: object) -> Iterator[Json]:
    """A schema and every schema written inside it."""
    if not isinstance(schema, dict):
        return
    yield schema
    for keyword in ("properties", "$defs", "definitions"):
        for child in schema.get(keyword, {}).values():
            yield from _nodes(child)
    for keyword in ("anyOf", "allOf", "oneOf", "prefixItems"):
        for child in schema.get(keyword, ()):
            yield from _nodes(child)
    yield from _nodes(schema.get("items"))


def _check_strict(schemas: dict[str, Json]) -> None:
    optional = unions = 0
    for path, schema in schemas.items():
        _check_references(schema, schema, path, ())
        for node in _nodes(schema):
            _check_strict_node(node, path)
            for name, child in node.get("properties", {}).items():
                optional += name not in node.get("required", ())
                unions += "anyOf" in child or isinstance(child.get("type"), list)
    if optional > _MOST_OPTIONAL:
        raise Rejected(f"Strict schemas have {optional} optional parameters; the limit is {_MOST_OPTIONAL}")
    if unions > _MOST_UNIONS:
        raise Rejected(f"Strict schemas have {unions} union parameters; the limit is {_MOST_UNIONS}")


def _check_strict_node(node: Json, path: str) -> None:
    if unsupported := node.keys() - _STRICT_KEYWORDS:
        raise Rejected(f"{path}: {', '.join(sorted(unsupported))} is not supported in a strict schema")
    if node.get("minItems", 0) > 1:
        raise Rejected(f"{path}: minItems above 1 is not supported in a strict schema")
    if _LOOKAROUND.search(node.get("pattern", "")):
        raise Rejected(f"{path}: lookaround is not supported in a strict schema")
    is_object = node.get("type") == "object" or "properties" in node
    if is_object and node.get("additionalProperties") is not False:
        raise Rejected(f"{path}: additionalProperties must be false for every object of a strict schema")


def _check_references(schema: Json, root: Json, path: str, trail: tuple[str, ...]) -> None:
    for reference in {node["$ref"] for node in _nodes(schema) if "$ref" in node}:
        if reference == "#" or reference in trail:
            raise Rejected(f"{path}: recursive schemas are not supported")
        section, _, name = reference.removeprefix("#/").partition("/")
        if section not in ("$defs", "definitions") or name not in root.get(section, {}):
            raise Rejected(f"{path}: $ref {reference!r} is external or undefined")
        _check_references(root[section][name], root, path, (*trail, reference))
