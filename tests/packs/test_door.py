import os
import re
import subprocess
import sys

import pytest

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_adapters.backends import routes
from shophand_agent.profiles import build_profiles
from tests.packs.lockers import install_lockers
from tests.support.processes import User

EVERY_SHOPS = {"load_skill", "suggest_replies", "search_memory", "forget_memory"}


def python(script, **env):
    return subprocess.run(
        [sys.executable, "-c", script], env=os.environ | env, capture_output=True, text=True
    )


def test_a_package_outside_the_tree_plugs_in_with_no_edit(tmp_path, settings):
    env = install_lockers(tmp_path, settings) | {"SHOPHAND_SHOPS__DEMO__PACKS": '["lockers"]'}
    with User(tmp_path / "home", env=env) as user:
        events = user.events("ask", "any lockers?")
    assert {"kind": "lockers", "free": 3} in [event.get("content", {}).get("card") for event in events]


def test_a_pack_that_cannot_be_imported_is_named(tmp_path):
    env = install_lockers(tmp_path)
    (tmp_path / "lockers/contract.py").write_text("import no_such_library")
    ran = python("from shophand.changes.kind import all_kinds; all_kinds()", **env)
    assert "SetupError: Pack lockers cannot be loaded: No module named 'no_such_library'" in ran.stderr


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
