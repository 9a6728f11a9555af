"""Shophand installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from shophand_evals.standin import ByRound, Call, Reply
from tests.e2e.harness import ROOT, database_of
from tests.support.processes import User, stand_in

pytestmark = pytest.mark.timeout(400)


def uv(*words):
    done = subprocess.run([Path(sys.executable).with_name("uv"), *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """One for both installs, so that the libraries are compiled once."""
    folder = tmp_path_factory.mktemp("venv")
    uv("venv", "--python", sys.executable, folder)
    return folder


@pytest.fixture(params=["wheel", "git"])
def package(request, tmp_path):
    if request.param == "git":
        return f"git+{ROOT.as_uri()}"
    uv("build", "--wheel", "--out-dir", tmp_path / "dist", ROOT)
    return next((tmp_path / "dist").glob("*.whl"))


def test_ask_works_with_the_demo_shop_and_the_skills(venv, package, tmp_path, settings):
    pinned = ["--constraints", ROOT / "requirements.lock"]
    uv("pip", "install", "--python", venv, "--reinstall-package", "shophand", *pinned, package)
    calls = [Call("load_skill", {"name": "gifts"}), Call("search_products", {"query": "jacket"})]
    with stand_in(ByRound(Reply(*calls), "Here you are.")) as model:
        env = database_of(settings) | {
            "SHOPHAND_MEMORY__ENABLED": "false",
            "PYTHONDONTWRITEBYTECODE": "",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "the user's own key",
        }
        with User(tmp_path / "shop", env=env, command=[venv / "bin" / "shophand"]) as user:
            answer = user.run("ask", "hello")
    prompt = model.prompts[-1]
    assert "Here you are." in answer.stdout
    assert prompt.model == "claude-sonnet-5-6"
    assert prompt.headers["Authorization"] == "Bearer the user's own key"
    assert "Model: claude-sonnet-5-6, low effort" in answer.stderr
    assert (ROOT / "skills/gifts/SKILL.md").read_text().split()[-1] in prompt.last("load_skill").text
    assert not prompt.last("load_skill").is_error
    assert prompt.refs("p")
