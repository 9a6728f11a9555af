from typing import Annotated

from typer import Argument, BadParameter


def command(
    version: Annotated[str, Argument(metavar="VERSION", help="Of the protocol, such as 2026-04-08.")],
) -> None:
    """Print the agent profile that you publish for the ucp backend."""
    import json

    from shophand_adapters.ucp.options import VERSIONS, agent_profile

    if version not in VERSIONS:
        raise BadParameter(f"choose {' or '.join(VERSIONS)}", param_hint="VERSION")
    print(json.dumps(agent_profile(version), indent=2))
