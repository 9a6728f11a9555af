from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from shophand_cli.lifetime import run
from shophand_cli.options import DataDirOption


def command(
    kafka: Annotated[bool, Option("--kafka", help="Run a process for each service, on Kafka.")] = False,
    port: Annotated[int | None, Option(min=0, max=65535, help="The gateway's port.  [default: 8400]")] = None,
    data_dir: DataDirOption = None,
    catalog: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Make this file the shop's catalog.")
    ] = None,
    currency: Annotated[
        str | None, Option(metavar="CODE", help="The catalog's currency, such as USD.")
    ] = None,
    pack: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Give the first shop this pack, such as travel. Repeat it for several."),
    ] = None,
    staffed: Annotated[
        bool, Option("--staffed", help="Let shoppers ask for a person, whom you play in the console's queue.")
    ] = False,
) -> None:
    """Run everything on this machine, with a demo shop."""
    if currency and not catalog:
        raise BadParameter("--currency says what the prices of --catalog are in, so give both.")

    async def main() -> None:
        from shophand_cli.developing import develop
        from shophand_cli.groundwork import Catalog

        await develop(
            data_dir,
            port,
            Catalog(catalog, currency) if catalog else None,
            kafka=kafka,
            packs=pack or (),
            staffed=staffed,
        )

    run(main(), until_stopped=True)
