import pytest

from tests.merchant.office import goods, open_office


@pytest.fixture
async def office(settings, model):
    async with open_office(settings, model, goods()) as opened:
        yield opened
