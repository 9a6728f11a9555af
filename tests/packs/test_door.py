import json
import re
import subprocess
import sys

import pytest

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_adapters.backends import routes
from shophand_agent.profiles import build_profiles
from tests.packs.lockers import install_lockers, register
from tests.support.processes import User

EVERY_SHOPS = {"load_skill", "suggest_replies", "search_memory", "forget_memory"}


MANIFEST = "from shophand.packs import Pack\nPACK = Pack({}=['{}'])"
BROKEN = {
    "torn": ("PACK = (", "SyntaxError"),
    "lawless": (MANIFEST.format("contract", "no_such_library"), "ModuleNotFoundError"),
    "unguarded": (MANIFEST.format("layers", "faulty"), r"ZeroDivisionError.*faulty\.py, line 1"),
}


def install_broken(folder):
    (folder / "faulty.py").write_text("1 / 0")
    for name, (source, _) in BROKEN.items():
        (folder / f"{name}.py").write_text(source)
        register(folder, name)


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_an_outside_pack_plugs_in_with_no_edit_and_broken_ones_that_no_shop_lists_stop_nothing(
    tmp_path, settings
):
    env = install_lockers(tmp_path, settings) | {"SHOPHAND_SHOPS__DEMO__PACKS": '["lockers"]'}
    install_broken(tmp_path)
    with User(tmp_path / "home", env=env) as user:
        answer = user.run("ask", "any lockers?", "--json")
    cards = [json.loads(line).get("content", {}).get("card") for line in answer.stdout.splitlines()]
    assert {"kind": "lockers", "free": 3} in cards
    assert [answer.stderr.count(f"Pack {name} cannot be loaded") for name in BROKEN] == [1, 1, 1]


def test_a_broken_pack_that_a_shop_lists_stops_the_start_and_is_named(tmp_path):
    install_broken(tmp_path)
    with User(tmp_path / "home", env={"PYTHONPATH": str(tmp_path)}) as user:
        for name, (_, fault) in BROKEN.items():
            said = user.run("dev", "--port", 0, "--pack", name, status=1).stderr
            assert re.fullmatch(f"Error: Pack {name} cannot be loaded: {fault}.*\n", said)


def test_the_ledger_loads_the_contracts_and_nothing_else_of_a_pack():
    ran = python("import sys; from shophand.changes.kind import all_kinds; all_kinds(); print(*sys.modules)")
    loaded = {name for name in ran.stdout.split() if name.startswith("shophand_packs.travel.")}
    assert loaded == {"shophand_packs.travel.contract"}


def test_each_shop_gets_the_tools_words_and_routes_of_its_own_packs():
    packs = {"goods": ["retail"], "trips": ["travel"], "phones": ["telecom"], "both": ["travel", "retail"]}
    settings = Settings().changed(shops={shop: {"packs": own} for shop, own in packs.items()})
    routing = routes(settings)
    profiles = build_profiles(settings, routing)

    assert set(routing["trips"]) == {"travel", "travel_bookings", "travel_rates"}
    assert not [name for name in routing["goods"] if name.startswith(("travel", "telecom"))]
    for role in ("shopper", "staff"):
        goods, trips, phones, both = (profiles[shop, role] for shop in packs)
        assert both.tools.keys() == goods.tools.keys() | trips.tools.keys()
        for other in (trips, phones):
            shared = goods.tools.keys() & other.tools.keys()
            assert {name for name in shared if "_change" not in name} == EVERY_SHOPS
            assert not re.search(r"product|catalog|cart\b|listing|shopping", other.release.system, re.I)
    assert "plan-a-trip" in profiles["trips", "shopper"].release.system
    assert "plan-a-trip" not in profiles["goods", "shopper"].release.system


def test_an_unknown_pack_is_refused_with_the_known_ones():
    with pytest.raises(SetupError, match=r"no pack 'travle'.*retail.*travel"):
        routes(Settings().changed(shops={"demo": {"packs": ["travle"]}}))
