from typing import Annotated

from typer import Argument, BadParameter, Option

from shophand_cli import wiring
from shophand_cli.lifetime import interruptible, run, settle_in


def command(
    service: Annotated[str, Argument(help=f"One of {', '.join(wiring.services())}.")],
    adapter: Annotated[
        list[str] | None, Option(metavar="NAME", help="With `adapters`: only this one; repeat for more.")
    ] = None,
    drain: Annotated[
        float, Option(min=0, max=3600, metavar="SECONDS", help="How long running work gets after SIGTERM.")
    ] = 25,
    dev_model: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Run one service on your Kafka and MongoDB."""
    if service not in wiring.services():
        raise BadParameter(f"the services are {', '.join(wiring.services())}.")
    if adapter and service != wiring.ADAPTERS:
        raise BadParameter("--adapter goes with `serve adapters`.")
    run(_serve(service, adapter, drain, dev_model), until_stopped=True)


async def _serve(service: str, adapters: list[str] | None, drain: float, dev_model: str | None) -> None:
    """`dev_model` is how `dev --kafka` tells its gateway which model is answering."""
    import asyncio

    from shophand import telemetry
    from shophand.errors import SetupError
    from shophand.runtime import open_runtime
    from shophand.settings import load_settings
    from shophand_cli.local.processes import LOOPBACK
    from shophand_cli.probes import open_probes

    settings = load_settings()
    if not settings.kafka.servers:
        raise SetupError(
            "Set kafka.servers (SHOPHAND_KAFKA__SERVERS), or use `shophand dev` to try things out."
        )
    if dev_model and settings.gateway.host != LOOPBACK:
        raise SetupError(f"--dev-model belongs to `shophand dev`, which listens on {LOOPBACK} only.")
    telemetry.configure(service, settings.telemetry)
    with interruptible():
        wiring.load([service])
    async with (
        open_probes(settings.telemetry) as probes,
        open_runtime(settings, service, kafka=True) as runtime,
    ):
        gateway = await wiring.start(runtime, [service], adapters=adapters, dev_model=dev_model)
        settle_in()
        runtime.drain_seconds, probes.serving = drain, runtime
        telemetry.log.info("ready", url=gateway and gateway.url)
        try:
            await asyncio.Event().wait()
        finally:
            probes.serving = None
            telemetry.log.info("draining", seconds=drain)
