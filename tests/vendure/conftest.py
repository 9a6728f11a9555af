from pathlib import Path

import pytest

from tests.vendure.engine import running_vendure
from tests.vendure.harness import open_vendure
from tests.vendure.proxy import open_proxy


def pytest_collection_modifyitems(items):
    """Whichever of these tests runs first may have to install Vendure, under time limits of its own."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(180, func_only=True))


@pytest.fixture(scope="session")
def engine(tmp_path_factory):
    with running_vendure(tmp_path_factory.mktemp("vendure")) as running:
        yield running


@pytest.fixture
async def proxy(engine):
    async with open_proxy(engine.url) as opened:
        yield opened


@pytest.fixture
async def vendure(settings, engine, proxy):
    async with open_vendure(settings, engine.options(proxy.url)) as backend:
        yield backend
