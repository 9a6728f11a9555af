from typing import Annotated

from typer import Option

from shophand_cli.lifetime import run
from shophand_cli.options import JsonOption


def command(
    acls: Annotated[
        bool, Option("--acls", help="Also let each service's user use only its own topics.")
    ] = False,
    roles: Annotated[bool, Option("--roles", help="Also create a MongoDB role for each service.")] = False,
    user_prefix: Annotated[str, Option(metavar="TEXT", help="Put before a service's name.")] = "shophand-",
    dry_run: Annotated[bool, Option("--dry-run", help="Change nothing; list the ACLs.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Create the Kafka topics with their retention, as an administrator."""
    from dataclasses import asdict

    from shophand.settings import load_settings
    from shophand_cli import provisioning
    from shophand_cli.terminal import json_line, note, out, table

    settings = load_settings()
    grants = provisioning.grants(settings, user_prefix) if acls or dry_run else []
    if not dry_run:
        run(provisioning.provision(settings, grants))
        note("The topics and ACLs are in place." if acls else "The topics are in place.")
        if roles:
            from shophand_cli import mongodb_roles

            run(mongodb_roles.provision(settings, user_prefix))
            note("The MongoDB roles are in place. Give each service a user with its role.")
    elif as_json:
        for grant in grants:
            json_line(asdict(grant))
    else:
        rows = [(it.user, it.operation, it.resource, it.name + "*" * it.prefixed) for it in grants]
        out.print(table(["User", "May", "Resource", "Name"], rows))
