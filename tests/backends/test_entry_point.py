"""The Python backend of docs/connecting.md, installed as another package would be."""

import re
import sys
import tomllib
from pathlib import Path

import pytest

from shophand.backend.policies import Policies, PolicyQuery
from shophand_adapters.checking import check_backend
from tests.backends.example import TOKEN, using
from tests.backends.test_http import served
from tests.support.servers import runtime_for

PAGE = Path(__file__).parents[2] / "docs/connecting.md"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    section = PAGE.read_text().split("## In Python")[1]
    code, project = (re.search(rf"```{kind}\n(.*?)```", section, re.DOTALL)[1] for kind in ("python", "toml"))
    ((name, target),) = tomllib.loads(project)["project"]["entry-points"]["shophand.backends"].items()
    (tmp_path / "acme_shop.py").write_text(code)
    info = tmp_path / "acme_shop-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-shop\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[shophand.backends]\n{name} = {target}\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield {"backend": name, "options": {"api_key": TOKEN}}
    sys.modules.pop("acme_shop", None)


async def test_a_python_backend_plugs_in_by_entry_point(settings, installed):
    async with served(using(settings, acme=installed)) as ask:
        found = await ask(Policies.search, PolicyQuery(query="What about returns?"))
    assert [policy.title for policy in found.policies] == ["Returns"]


async def test_the_check_finds_a_credential_in_an_answer_and_never_prints_one(settings, installed):
    async def crash(*_):
        raise OSError(f"https://acme.example/?key={TOKEN}")

    async with runtime_for(using(settings, acme=installed)) as runtime:
        assert (await check_backend(runtime, "acme", timeout=60)).failures == []
        sys.modules["acme_shop"].TERMS["Returns"] = f"Ask with {TOKEN}."
        (leaked,) = (await check_backend(runtime, "acme", timeout=60)).failures
        sys.modules["acme_shop"].AcmePolicies.search = crash
        (crashed,) = (await check_backend(runtime, "acme", timeout=60)).failures
    assert leaked.seen == "policies.search gave back one of the adapter's credentials."
    assert crashed.seen == "policies.search raised OSError."
