from contextlib import AsyncExitStack

import pytest

from tests.approval.office import open_office
from tests.approval.shop import install_refunds


@pytest.fixture(autouse=True)
def refunds(monkeypatch):
    install_refunds(monkeypatch.setitem)


@pytest.fixture
async def office_with(settings):
    async with AsyncExitStack() as stack:
        yield lambda **approval: stack.enter_async_context(open_office(settings, **approval))


@pytest.fixture
async def office(office_with):
    return await office_with()
