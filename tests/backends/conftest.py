import socket

import pytest

from tests.backends.example import example


@pytest.fixture
def teashop():
    with example() as shop:
        yield shop


@pytest.fixture
def dead_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
