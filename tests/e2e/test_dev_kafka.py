"""`shophand dev --kafka`, with its own broker and database."""

import re
import sys

import pytest

from tests.e2e.harness import ROOT, Dev, cart_lines, catalog_in
from tests.support.processes import User, alive

EXAMPLE = ROOT / "docs" / "examples" / "kafka_turn.py"

pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def owner(tmp_path_factory, kafka_servers):
    """Asks for `kafka_servers` only to be skipped where no Kafka can be had."""
    with User(tmp_path_factory.mktemp("shop")) as user:
        yield user


@pytest.fixture(scope="module")
def dev(owner):
    return Dev(owner, "--kafka", "--catalog", catalog_in(owner.folder), "--currency", "USD")


def test_two_asks_put_a_variant_in_the_cart(dev, owner):
    assert "$15.99" in owner.run("ask", "gardening gloves", "--url", dev.url, "--conversation", "c").stdout
    events = owner.events("ask", "add the green one", "--url", dev.url, "--conversation", "c")
    assert cart_lines(events) == [("Gardening Gloves", "Green", 1)]


def test_each_service_is_a_process_that_holds_only_its_own_secrets(dev, owner):
    secrets = [
        (owner.folder / ".shophand" / name).read_text()
        for name in ("gateway.secret", "approval.keys.gateway")
    ]
    held = {
        name: [secret in str(dev.child("serve", name).environ()) for secret in secrets]
        for name in ("gateway", "agent", "adapters")
    }
    assert held == {"gateway": [True, True], "agent": [False, False], "adapters": [False, False]}


def test_a_plain_aiokafka_script_sends_a_turn_and_reads_the_answer(dev, owner):
    assert not re.search(r"(import|from) shophand", EXAMPLE.read_text())
    with User(owner.folder, command=[sys.executable, EXAMPLE]) as outsider:
        answer = outsider.run(re.search(r"Kafka: (\S+)", dev.greeting)[1], "gardening gloves")
    assert "- Gardening Gloves: 9.99 USD" in answer.stdout
    assert "Searching" in answer.stderr


def test_when_a_service_dies_dev_names_it_and_stops_the_rest(dev):
    """Keep this test last."""
    dev.child("serve", "agent").kill()
    assert "Error: agent stopped: signal 9" in dev.process.communicate()[1]
    assert dev.process.returncode == 1
    assert not alive(dev.children)
