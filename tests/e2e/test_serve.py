"""`shophand serve` processes on real Kafka, killed and stopped at a chosen step of a turn."""

import json
import signal
import uuid

import pytest

from shophand_cli.groundwork import Catalog
from shophand_cli.secret_settings import environment_for
from shophand_evals.standin import ByRound, Call, Reply, Wait
from tests.e2e import stalling_backend
from tests.e2e.harness import cart_lines, catalog_in, read_until
from tests.support.processes import Gate, User, cluster, own_kafka_settings, stand_in, until

pytestmark = pytest.mark.timeout(240)

SEARCH = Reply(Call("search_products", {"query": "gloves"}))
ONE_ADD = [("Gardening Gloves", "Green", 1)]


def add(prompt):
    return Reply(Call("add_to_cart", {"item": prompt.refs("v")[0]}))


@pytest.fixture(scope="module")
def model():
    with stand_in(ByRound()) as opened:
        yield opened


@pytest.fixture(scope="module")
def running(model, mongodb, mongodb_url, kafka_servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with own_kafka_settings(mongodb, mongodb_url, kafka_servers) as settings:
        # A second adapter name for the built-in backend lets the catalog be imported.
        settings = settings.changed(
            adapters={"builtin": {}, "stalling": {"backend": "stalling"}},
            shops={"demo": {"adapters": ["stalling", "builtin"]}},
            agent={"write_timeout": 90, "read_timeout": 60},
        )
        catalog = Catalog(catalog_in(folder), "USD")
        with cluster(
            settings, folder, model.url, catalog=catalog, env=stalling_backend.install(folder)
        ) as up:
            yield up


@pytest.fixture
def shopper(running, model):
    """Runs commands as a new shopper, with an empty cart."""
    for service in running.values():
        service.wait_ready()
    model.prompts.clear()
    with running.user() as user:
        user.there = ["--url", running.url, "--as", f"shopper:{uuid.uuid4().hex}"]
        yield user


def finished(asking):
    stdout, stderr = asking.communicate()
    assert asking.returncode == 0, stdout + stderr
    return stdout


def cart_of(shopper, model):
    model.driver = ByRound(Reply(Call("present_cart", {})), "There it is.")
    return cart_lines(shopper.events("ask", "my cart", *shopper.there))


def test_every_service_answers_its_probes_and_logs_only_json(running):
    for service in running.values():
        assert [service.get(path)[0] for path in ("/healthz", "/readyz")] == [200, 200]
        assert "shophand_" in service.get("/metrics")[1]
        assert "ready" in [json.loads(line)["event"] for line in service.log.splitlines()]


@pytest.mark.parametrize("victim", ["agent", "adapters"])
def test_after_kill_9_between_a_write_and_its_answer_the_turn_finishes_with_one_add(
    victim, running, shopper, model
):
    model.driver = ByRound(SEARCH, add, "It is in your cart.")
    (running.folder / "stall").touch()
    asking = shopper.start("ask", "green gloves", *shopper.there)
    until((running.folder / "stalled").exists)
    running[victim].kill()
    (running.folder / "stalled").unlink()
    running[victim].start()
    assert finished(asking).count("It is in your cart.") == 1
    assert [prompt.round for prompt in model.prompts] == [0, 1, 2]
    assert not model.prompts[-1].last("add_to_cart").is_error
    assert cart_of(shopper, model) == ONE_ADD


def test_a_frozen_agent_loses_its_turn_to_another_and_adds_nothing_when_it_wakes(running, shopper, model):
    gate, frozen = Gate(), running["agent"]
    model.driver = ByRound(
        SEARCH, lambda prompt: Reply(*add(prompt).blocks, Wait(gate)), "It is in your cart."
    )
    asking = shopper.start("ask", "green gloves", *shopper.there)
    until(lambda: gate.arrivals)
    frozen.freeze()
    gate.open()  # The frozen process now has a whole `add_to_cart` waiting in its socket.
    other = running.add("agent", "other")
    assert finished(asking).count("It is in your cart.") == 1
    frozen.thaw()
    running.pop("other")
    other.kill()
    assert cart_of(shopper, model) == ONE_ADD


def test_ask_resumes_with_no_gap_or_repeat_when_the_gateway_is_killed(running, shopper, model):
    gate = Gate()
    model.driver = ByRound(Reply("Before the cut.\n", Wait(gate), "After the cut."))
    asking = shopper.start("ask", "hello", *shopper.there)
    before = read_until(asking.stdout, "Before the cut.")
    running["gateway"].kill()
    gate.open()
    running["gateway"].start()
    assert (before + finished(asking)).split() == ["Before", "the", "cut.", "After", "the", "cut."]
    assert len(model.prompts) == 1


def test_ctrl_c_in_chat_cancels_the_turn_and_the_chat_goes_on(shopper, model):
    model.driver = lambda prompt: Reply("Thinking.\n", Wait(Gate())) if prompt.text == "slow" else "Quick."
    chat = shopper.start("chat", *shopper.there)
    print("slow", file=chat.stdin, flush=True)
    read_until(chat.stdout, "Thinking.")
    chat.send_signal(signal.SIGINT)
    stdout, stderr = chat.communicate("fast\n")
    assert ("Cancelled." in stderr, "Quick." in stdout, chat.returncode) == (True, True, 0)


def test_serve_names_what_is_missing_and_never_falls_back_to_the_demo_model(running, tmp_path):
    keyless = running.settings.changed(model={"base_url": None, "api_key": None})
    with User(tmp_path, env=environment_for("agent", keyless) | running.env) as operator:
        assert "Error: Set ANTHROPIC_API_KEY" in operator.run("serve", "agent", status=1).stderr
        assert "no adapter 'erp'" in operator.run("serve", "adapters", "--adapter", "erp", status=1).stderr


def test_on_sigterm_the_agent_turns_unready_and_finishes_its_turn(running, shopper, model):
    """Keep this test last: it leaves the agent stopped."""
    gate, agent = Gate(), running["agent"]
    model.driver = ByRound(Reply(Wait(gate), *SEARCH.blocks), "Found them.")
    asking = shopper.start("ask", "gloves", *shopper.there)
    until(lambda: gate.arrivals)
    agent.terminate()
    until(lambda: agent.get("/readyz")[0] == 503)
    gate.open()
    assert "Found them." in finished(asking)
    assert agent.exit_status() == 0
