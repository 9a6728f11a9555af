"""The entry point. It finds the commands, and turns the errors that a person must act on into plain words."""

import atexit
import gc
import importlib
import pkgutil
from difflib import get_close_matches
from typing import Any

import typer
from typer.core import TyperGroup

from shophand_cli import commands

# Plain help loads several times faster, and a plain traceback shows no local variables.
_PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "add_completion": False,
}
_MODULES = {
    module.name.rstrip("_").replace("_", "-"): f"{commands.__name__}.{module.name}"
    for module in pkgutil.iter_modules(commands.__path__)
}


class _Commands(TyperGroup):
    """Imports a command's module only when it is needed."""

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _MODULES:
            return None
        command = importlib.import_module(_MODULES[cmd_name]).command
        holder = typer.Typer(**_PLAIN)
        if isinstance(command, typer.Typer):
            holder.add_typer(command, name=cmd_name, no_args_is_help=True)
        else:
            holder.command(cmd_name)(command)
        return typer.main.get_group(holder).commands[cmd_name]

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in _MODULES and (close := get_close_matches(args[0], _MODULES, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        # With the default of 700, start-up spends much of its time collecting modules that are all still in
        # use, and so does the way out.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        from shophand.errors import Outage, Refusal, SetupError

        try:
            return super().invoke(ctx)
        except (SetupError, Refusal, Outage) as error:
            from shophand_cli.terminal import note

            note(f"Error: {error}", "red")
            raise typer.Exit(1) from None


app = typer.Typer(cls=_Commands, no_args_is_help=True, **_PLAIN)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"shophand {version('shophand')}")
        raise typer.Exit


@app.callback()
def _shophand(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Commerce agents on Claude. Start with `shophand dev`, then `shophand chat`."""
