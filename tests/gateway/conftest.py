import pytest

from tests.gateway.harness import running


@pytest.fixture
async def site(settings):
    async with running(settings) as site:
        yield site
