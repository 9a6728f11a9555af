"""Sets the hostile driver on the demo shop, in a database of its own that is dropped afterwards."""

from collections.abc import Callable, Sequence

from shophand import telemetry
from shophand.clock import new_id
from shophand.settings import Settings
from shophand.store import open_store
from shophand_cli.stack import embedded
from shophand_evals.hostile import Hostile, Report, besiege, hostile_settings
from shophand_evals.standin import StandIn


async def run_hostile(
    given: Settings, turns: int, seed: int, packs: Sequence[str] | None, advance: Callable[[], object]
) -> Report:
    """Of the given settings only MongoDB's address is used, so no real shop, backend or model is reached."""
    telemetry.configure("hostile", given.telemetry.model_copy(update={"log_level": "error"}))
    settings = Settings().changed(
        mongodb={"url": given.mongodb.url, "database": f"hostile_{new_id()}"},
        shops={"demo": {"packs": packs} if packs else {}},
    )
    driver = Hostile(seed, settings.shops["demo"].packs)
    try:
        async with (
            StandIn(driver, record=False) as model,
            embedded(hostile_settings(settings, model.url)) as stack,
        ):
            return await besiege(stack.runtime, driver, turns, advance)
    finally:
        if settings.mongodb.url:
            async with open_store(settings.mongodb) as store:
                await store.command("dropDatabase")
