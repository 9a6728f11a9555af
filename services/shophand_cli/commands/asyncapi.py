from typing import Annotated

from typer import Option


def command(as_json: Annotated[bool, Option("--json", help="Print JSON in place of YAML.")] = False) -> None:
    """Print the AsyncAPI 3 document of every topic, event and card."""
    import json

    import yaml

    from shophand.asyncapi import document
    from shophand.settings import load_settings

    described = document(load_settings())
    print(json.dumps(described, indent=2) if as_json else yaml.safe_dump(described, sort_keys=False).rstrip())
