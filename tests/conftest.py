import os

import pytest
import uvloop
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.servers", "tests.support.agent"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_asyncio_loop_factories():
    """The loop that the services run on. Its sockets and timers differ from asyncio's own."""
    return {"uvloop": uvloop.new_event_loop}


@pytest.fixture(autouse=True, scope="session")
def no_outside_settings():
    """No test may reach a live model, or read the developer's own settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "SHOPHAND_")):
                patch.delenv(name)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share its fixtures, so they run in one worker; all of Vendure's share one server."""
    for item in items:
        folder = item.path.parent.name
        item.add_marker(
            pytest.mark.xdist_group(folder if folder == "vendure" else f"{folder}.{item.path.stem}")
        )
