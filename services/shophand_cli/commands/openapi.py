from typing import Annotated

from typer import Argument, Option


def command(
    capabilities: Annotated[
        list[str] | None, Argument(metavar="[CAPABILITY]...", help="Such as catalog cart.  [default: all]")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of YAML.")] = False,
) -> None:
    """Print the OpenAPI document that a shop's systems implement for the http backend."""
    import json

    import yaml

    from shophand_adapters.http.openapi import document

    text = json.dumps(document(capabilities or None), indent=2)
    # Read back, so that a schema which is used twice does not become a YAML alias.
    print(text if as_json else yaml.safe_dump(json.loads(text), sort_keys=False).rstrip())
