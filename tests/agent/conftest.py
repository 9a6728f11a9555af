import pytest

from tests.agent.stall import Hooks, stock
from tests.support.agent import open_shop


@pytest.fixture
def hooks(monkeypatch):
    return Hooks(monkeypatch)


@pytest.fixture
async def shop(settings, model, hooks):
    async with open_shop(settings, model, listings=stock()) as opened:
        yield opened
