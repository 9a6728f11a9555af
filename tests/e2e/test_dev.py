"""`shophand dev` with its own MongoDB and the demo model, and the commands that talk to it."""

import re
import signal
import socket
import stat

import psutil
import pytest

from shophand.clock import new_id
from shophand.errors import SetupError
from shophand_cli.data_dir import DataDir
from shophand_cli.local.programs import program
from tests.e2e.harness import (
    ROOT,
    Dev,
    cards,
    cart_lines,
    catalog_in,
    database_of,
    http,
    read_until,
    token_of,
)
from tests.support.processes import User, alive, get, until
from tests.support.servers import unavailable

PACKT = ROOT.parent / "shared" / "data" / "catalogs" / "shopify_old_packt.csv"


@pytest.fixture(scope="module", autouse=True)
def mongod():
    try:
        program("mongod", "mongodb >=7")
    except SetupError as error:
        unavailable(str(error))


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    with User(tmp_path_factory.mktemp("shop")) as user:
        yield user


@pytest.fixture
def elsewhere(owner, tmp_path):
    """The same person in another folder."""
    with User(tmp_path, owner.home) as user:
        yield user


class TestWhileItRuns:
    @pytest.fixture(scope="class")
    @classmethod
    def dev(cls, owner):
        catalog = ["--catalog", catalog_in(owner.folder), "--currency", "USD"]
        dev = Dev(owner, "--data-dir", "data", "--staffed", *catalog)
        yield dev
        dev.process.terminate()
        dev.process.wait()

    def test_it_says_where_it_listens_and_that_the_model_is_not_claude(self, dev):
        assert dev.url.startswith("http://127.0.0.1:")
        assert "not Claude" in dev.greeting
        assert get(f"{dev.url}/readyz")[0] == 200

    def test_one_ask_shows_the_files_prices_and_the_next_adds_a_variant(self, dev, elsewhere):
        first = elsewhere.run("ask", "gardening gloves", "--url", dev.url)
        assert re.search(
            r"Searching for .gardening gloves.*Gardening Gloves.*\$9.99.*\$15.99", first.stdout, re.S
        )
        conversation = re.search(r"Conversation: (\S+)", first.stderr)[1]
        second = elsewhere.events(
            "ask", "add the yellow one", "--url", dev.url, "--conversation", conversation
        )
        assert cart_lines(second) == [("Gardening Gloves", "Yellow", 1)]
        assert not (elsewhere.folder / ".shophand").exists()

        other = ["--as", "shopper:eve", "--conversation", conversation]
        assert "no such conversation" in elsewhere.run("ask", "hi", "--url", dev.url, *other, status=1).stderr

    def test_chat_finds_it_by_its_data_folder_and_outlives_a_bad_message(self, dev, owner):
        typing = f"watering can\n\n{'x' * 8001}\nadd the first one\n"
        chat = owner.run("chat", "--data-dir", "data", "--as", "shopper:ann", typing=typing)
        assert "[bold]Watering Can[/nope]" in chat.stdout
        assert re.search(r"Total +\$40.99", chat.stdout)
        assert "the limit is 8,000" in chat.stderr

    def test_chat_shows_a_reply_from_staff_once_and_not_what_came_before_it_joined(self, dev, owner):
        def act(action, **body):
            http("POST", f"{dev.url}/v1/handoffs/help/{action}", staff, {"id": new_id(), **body})

        staff = token_of(owner.folder / "data", "staff:bo")
        owner.run("ask", "watering can", "--url", dev.url, "--conversation", "help")
        chat = owner.start("chat", "--url", dev.url, "--conversation", "help")
        print("talk to a person", file=chat.stdin, flush=True)
        until(lambda: "help" in str(http("GET", f"{dev.url}/v1/handoffs", staff)))
        act("take-over")
        for words in ("Bo here.", "Still \x1b[2Jhere."):
            act("reply", text=words)
        shown = read_until(chat.stdout, "Still") + chat.communicate()[0]
        assert re.findall(r"Bo here|Still|Watering|\x1b", shown) == ["Bo here", "Still"]

    def test_its_token_opens_the_gateway_and_a_forged_one_does_not(self, dev, elsewhere):
        token = elsewhere.run("token", "--url", dev.url, "--as", "staff:bo").stdout.strip()
        assert "as staff:bo" in elsewhere.run("chat", "--url", dev.url, "--token", token).stderr
        forged = elsewhere.run("token", "--as", "staff:bo").stdout.strip()
        assert "not valid" in elsewhere.run("chat", "--url", dev.url, "--token", forged, status=1).stderr

    def test_its_data_is_private(self, dev, owner):
        for name, mode in (("", 0o700), ("gateway.secret", 0o600), ("running.json", 0o600)):
            assert stat.S_IMODE((owner.folder / "data" / name).stat().st_mode) == mode

    def test_a_second_dev_on_the_folder_is_told_of_the_first(self, dev, owner):
        assert dev.url in owner.run("dev", "--data-dir", "data", "--port", 0, status=1).stderr


def test_no_process_outlives_it_and_the_data_does(owner):
    dev = Dev(owner)
    owner.run("ask", "jacket", "--conversation", "kept")
    dev.process.kill()
    until(lambda: not alive(dev.children))

    dev = Dev(owner)
    assert dev.children
    events = owner.events("ask", "compare the first two", "--conversation", "kept")
    assert len(cards(events, "comparison")[-1]["products"]) == 2
    dev.process.send_signal(signal.SIGINT)
    assert dev.process.wait() == 0
    assert not alive(dev.children)
    assert "Nothing is listening" in owner.run("ask", "hi", "--url", dev.url, status=1).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_mongodb_starts_stops_it_cleanly(owner, stop):
    process = owner.start("dev", "--port", 0)
    children = until(lambda: found if len(found := psutil.Process(process.pid).children(True)) > 1 else None)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert not alive(children)


def test_a_taken_port_is_refused_before_anything_starts(elsewhere):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in elsewhere.run("dev", "--port", port, status=1).stderr
    assert not (elsewhere.folder / ".shophand" / "mongodb").exists()


async def test_an_embedded_ask_waits_for_the_command_that_has_the_folder(owner):
    async with DataDir(owner.folder / ".shophand").claim():
        asking = owner.start("ask", "jacket")
        assert "Waiting for another" in asking.stderr.readline()
        assert not psutil.Process(asking.pid).children()
    stdout, stderr = asking.communicate()
    assert (asking.returncode, "$" in stdout, "not Claude" in stderr) == (0, True, True)


def test_a_real_shopify_export_is_sold_at_its_own_prices(elsewhere, settings):
    if not PACKT.exists():
        pytest.skip("the catalog is not beside this checkout")
    dev = Dev(elsewhere, "--catalog", PACKT, "--currency", "USD", env=database_of(settings))
    gloves = cards(elsewhere.events("ask", "gardening gloves", "--url", dev.url), "products")[-1]["products"][
        0
    ]
    prices = {variant["title"]: variant["price"]["amount"] for variant in gloves["variants"]}
    assert prices == {"Green": "9.99", "Yellow": "15.99"}
