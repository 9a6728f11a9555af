"""Validates against the JSON Schemas of the UCP specification, which no package ships."""

import io
import json
import subprocess
import tarfile

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

_SHAPES = {
    "search_catalog": (
        "catalog_search.json#/$defs/search_request",
        "catalog_search.json#/$defs/search_response",
    ),
    "lookup_catalog": (
        "catalog_lookup.json#/$defs/lookup_request",
        "catalog_lookup.json#/$defs/lookup_response",
    ),
    "get_product": (
        "catalog_lookup.json#/$defs/get_product_request",
        "catalog_lookup.json#/$defs/get_product_response",
    ),
    "create_cart": ("cart.json", "cart.json"),
    "get_cart": (None, "cart.json"),
    "update_cart": ("cart.json", "cart.json"),
    "create_checkout": ("cart.json#/$defs/checkout", "checkout.json"),
}
_ROOT = "https://ucp.dev/schemas/"


def _for_request(schema, action):
    """Applies the `ucp_request` annotations: a field is required, optional, or must be left out."""
    if isinstance(schema, list):
        return [_for_request(it, action) for it in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _for_request(value, action) for key, value in schema.items()}
    for name, field in schema.get("properties", {}).items():
        rule = field.get("ucp_request") if isinstance(field, dict) else None
        if rule := rule.get(action) if isinstance(rule, dict) else rule:
            schema["required"] = [it for it in schema.get("required", ()) if it != name] + [name] * (
                rule == "required"
            )
            if rule == "omit":
                schema["properties"][name] = False
    return schema


class Spec:
    def __init__(self, repository, version):
        """A clone from before the version was tagged gives its latest commit."""
        tag = subprocess.check_output(["git", "-C", repository, "tag", "--list", f"v{version}"], text=True)
        revision = tag.strip() or "HEAD"
        archive = subprocess.check_output(["git", "-C", repository, "archive", f"{revision}:source/schemas"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            schemas = {it.name: json.load(files.extractfile(it)) for it in files if it.name.endswith(".json")}
        self._registries = {
            action: Registry().with_resources(
                (_ROOT + name, Resource.from_contents(_for_request(schema, action) if action else schema))
                for name, schema in schemas.items()
            )
            for action in (None, "create", "update")
        }

    def validate(self, value, schema, action=None):
        Draft202012Validator({"$ref": _ROOT + schema}, registry=self._registries[action]).validate(value)

    def validate_exchange(self, operation, request, answer):
        asked, answered = _SHAPES[operation]
        if asked:
            self.validate(request, f"shopping/{asked}", "update" if operation == "update_cart" else "create")
        if answer["ucp"].get("status") != "error":
            self.validate(answer, f"shopping/{answered}")
