from typing import Annotated

from typer import Argument, Option, Typer

from shophand_cli.lifetime import run
from shophand_cli.options import DataDirOption, JsonOption, ShopOption

command = Typer(help="Turn things off and steer releases, within seconds and with no deploy.")

What = Annotated[str, Argument(metavar="WHAT", help="shop, writes, tool:NAME or skill:NAME.")]


@command.command("list")
def list_(shop: ShopOption = None, as_json: JsonOption = False, data_dir: DataDirOption = None) -> None:
    """Show what is off, and the releases."""
    from shophand_cli import switching

    run(switching.show(data_dir, shop, as_json))


@command.command()
def off(what: What, shop: ShopOption = None, data_dir: DataDirOption = None) -> None:
    """Turn off the shop's assistant, all writes, a tool or a skill."""
    from shophand_cli import switching

    run(switching.turn(data_dir, shop, what, off=True))


@command.command()
def on(what: What, shop: ShopOption = None, data_dir: DataDirOption = None) -> None:
    """Turn it on again."""
    from shophand_cli import switching

    run(switching.turn(data_dir, shop, what, off=False))


@command.command()
def freeze(shop: ShopOption = None, data_dir: DataDirOption = None) -> None:
    """Keep new conversations on today's releases, whatever is deployed next."""
    from shophand_cli import switching

    run(switching.share(data_dir, shop, 0))


@command.command()
def share(
    percent: Annotated[int, Argument(min=0, max=100)], shop: ShopOption = None, data_dir: DataDirOption = None
) -> None:
    """Give the next deploy, or the one since a freeze, this share of new conversations."""
    from shophand_cli import switching

    run(switching.share(data_dir, shop, percent))


@command.command()
def promote(shop: ShopOption = None, data_dir: DataDirOption = None) -> None:
    """End a freeze or a rollout: every new conversation gets what is deployed."""
    from shophand_cli import switching

    run(switching.promote(data_dir, shop))


@command.command()
def rollback(
    withdraw: Annotated[bool, Option("--withdraw", help="Move live conversations off it too.")] = False,
    shop: ShopOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Send new conversations back to the releases before the latest deploy."""
    from shophand_cli import switching

    run(switching.roll_back(data_dir, shop, withdraw=withdraw))
