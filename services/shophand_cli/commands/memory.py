from collections.abc import Callable
from dataclasses import dataclass
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Argument, Exit, Option, Typer, confirm

from shophand_cli.lifetime import run
from shophand_cli.options import (
    DEFAULT_PERSON,
    AsOption,
    DataDirOption,
    JsonOption,
    ShopOption,
    TokenOption,
    UrlOption,
)

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from shophand_cli.client import GatewayClient

command = Typer(help="See, correct, export and erase what is kept about the person named by --as.")

FactArgument = Annotated[str, Argument(metavar="ID", help="An id from `memory list`.")]

_STATES = {
    "opted_out": "This person has opted out: no fact is used or added.",
    "off": "Memory is switched off here. `memory export` shows what is still stored.",
    "guest": "A guest has no memory.",
}


@dataclass(frozen=True)
class _Whose:
    """The options that every subcommand has."""

    person: AsOption = DEFAULT_PERSON
    shop: ShopOption = None
    url: UrlOption = None
    token: TokenOption = None
    data_dir: DataDirOption = None

    def open(self) -> "AbstractAsyncContextManager[GatewayClient]":
        from shophand_cli.access import open_gateway

        return open_gateway(self.url, self.data_dir, person=self.person, shop=self.shop, token=self.token)

    def call(self, method: str, path: str, **options: Any) -> Any:
        async def main() -> Any:
            async with self.open() as client:
                return await client.call(method, path, **options)

        return run(main())


def _subcommand(act: Callable[..., None]) -> None:
    """Declare `def name(whose: _Whose, ...)`, with the fields of `_Whose` as further options."""
    shared = signature(_Whose).parameters
    options = [*list(signature(act).parameters.values())[1:], *shared.values()]

    def call(**given: Any) -> None:
        act(_Whose(**{name: given.pop(name) for name in shared}), **given)

    call.__signature__ = Signature(options)  # type: ignore[attr-defined]
    call.__annotations__ = {option.name: option.annotation for option in options}
    command.command(act.__name__.rstrip("_").replace("_", "-"), help=act.__doc__)(call)


def _path(fact: str) -> str:
    return f"/v1/memory/facts/{quote(fact, safe='')}"


@_subcommand
def list_(whose: _Whose, as_json: JsonOption = False) -> None:
    """List the facts, newest first, each with the person's own words."""
    from shophand_cli.terminal import json_line, note, out, table

    memory = whose.call("GET", "/v1/memory")
    if as_json:
        for fact in memory["facts"]:
            json_line(fact)
    elif memory["facts"]:
        rows = [
            (it["id"], f"{it['key']}: {it['value']}", it["category"], it["source"]["quote"])
            for it in memory["facts"]
        ]
        out.print(table(["Id", "Fact", "Category", "Their words"], rows, ids=True))
    if memory["state"] != "on" or not memory["facts"]:
        note(_STATES.get(memory["state"], "Nothing is remembered."))


@_subcommand
def correct(
    whose: _Whose, fact: FactArgument, value: Annotated[str, Argument(help="What is true instead.")]
) -> None:
    """Give a fact another value."""
    from shophand_cli.terminal import say

    stored = whose.call("PATCH", _path(fact), json={"value": value})
    say(f"{stored['key']}: {stored['value']}")


@_subcommand
def forget(whose: _Whose, fact: FactArgument) -> None:
    """Delete one fact."""
    from shophand_cli.terminal import say

    whose.call("DELETE", _path(fact))
    say("Deleted.")


@_subcommand
def opt_out(whose: _Whose) -> None:
    """Stop using and adding facts. None is deleted."""
    _consent(whose, remember=False)


@_subcommand
def opt_in(whose: _Whose) -> None:
    """Use and add facts again."""
    _consent(whose, remember=True)


def _consent(whose: _Whose, *, remember: bool) -> None:
    from shophand_cli.terminal import say

    memory = whose.call("PUT", "/v1/memory/consent", json={"remember": remember})
    say(_STATES.get(memory["state"], "Memory is on."))


@_subcommand
def export(whose: _Whose, as_json: Annotated[bool, Option("--json", hidden=True)] = True) -> None:
    """Print the person's facts, conversations and changes as one JSON object."""
    from shophand_cli.terminal import json_line

    json_line(whose.call("GET", "/v1/export"))


@_subcommand
def erase(
    whose: _Whose,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    wait: Annotated[int, Option(min=0, metavar="SECONDS", help="How long to wait for the services.")] = 60,
    as_json: JsonOption = False,
) -> None:
    """Erase the person from every service, and report on each. It cannot be undone."""
    import asyncio
    import time

    if not yes:
        confirm(
            f"Erase everything about {'the holder of the token' if whose.token else whose.person}?",
            abort=True,
            err=True,
        )

    async def main() -> Any:
        async with whose.open() as client:
            progress, deadline = await client.call("POST", "/v1/erasure"), time.monotonic() + wait
            pause = 0.1
            while not progress["done"] and time.monotonic() < deadline:
                await asyncio.sleep(pause)
                progress, pause = await client.call("GET", "/v1/erasure"), min(pause * 2, 2)
            return progress

    _report(run(main()), as_json)


@_subcommand
def erasure(whose: _Whose, as_json: JsonOption = False) -> None:
    """Report on the person's latest erasure. The exit status is 1 until every service is done."""
    _report(whose.call("GET", "/v1/erasure"), as_json)


def _report(progress: Any, as_json: bool) -> None:
    from shophand_cli.terminal import json_line, note, out, table

    if as_json:
        json_line(progress)
    else:
        rows = [(it["service"], it["done_at"] or "not yet") for it in progress["services"]]
        out.print(table(["Service", "Erased at"], rows))
    if not progress["done"]:
        note(
            "The order stands, and the rest follows when those services run. See `memory erasure`.", "yellow"
        )
        raise Exit(1)
