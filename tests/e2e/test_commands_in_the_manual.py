"""Every command in the manual runs against one `shophand dev`, unless it is listed here. All are parsed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from textwrap import dedent

import pytest
import typer

from shophand.clock import new_id, now
from shophand_cli.main import app
from tests.e2e.harness import PAGES, ROOT, Dev, http, token_of
from tests.support.processes import User
from tests.support.servers import unavailable

pytestmark = pytest.mark.timeout(400)

NEVER_RUN = r"docker|\.env|--record|--replay|eval (sweep|simulate|capture --simulation)|make bench"
"""They need Docker, a key or a quiet machine. Their pages say so."""
RUN_ELSEWHERE = {
    r"^make |^pytest |^\w+=\S+ .*pytest |npm ": ".ci/run",
    r"shophand (dev|serve)\b": "tests/e2e/test_serve.py",
    r"shophand provision": "tests/deploy/test_secured_servers.py",
    r"shophand eval (run --|compare)": "tests/evals/test_command.py",
    r"shophand eval hostile": "tests/evals/test_hostile.py",
    r"shophand eval run shop/": "tests/test_manual.py",
    r"shophand dead-letters replay": "tests/cli/test_dead_letters.py",
    r"shophand changes confirm \S+…": "docs/orders.md",
    r"http_backend\.py|OURS__|check-backend": "tests/backends/test_http.py",
    r"kafka_turn\.py": "tests/e2e/test_dev_kafka.py",
    r"shophand_evals\.standin": "tests/evals/test_standin.py",
}


def commands_in(page):
    """Without comments or prompts. In a block that shows output, only the lines after a `$ `."""
    for block in re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL):
        text = dedent(block).replace("\\\n", "")
        text = "\n".join(re.findall(r"^\$ (.*)", text, re.M)) or text
        # A line, with whatever a here-document or single quotes carry over to further lines.
        for command in re.findall(r"^.*<<END\n(?s:.*?)^END|^.*'\{\n(?s:.*?)^\}'|^.+", text, re.M):
            yield re.sub(r"\s+# .*", "", command).strip()


def check_options(words):
    """Raises for a command, an option or an argument that the real command lacks."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.get_command(None, name := words.pop(0))
        assert command, name
        if not words or words[0].startswith("-"):
            break
    context = command.make_context(name, [], resilient_parsing=True)
    context.resilient_parsing = False
    assert command.make_parser(context).parse_args(words)[1] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_names_real_options_targets_and_files(page):
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", page.read_text()))
    inline = [span for span in spans if re.fullmatch(r"shophand [a-z][^|]*", span)]
    for command in [*commands_in(page), *inline]:
        if found := re.search(r"(?:^shophand|docker compose run .* adapters) ([^>|]*)", command):
            check_options(shlex.split(re.sub(r"[][]", "", found[1])))
        elif found := re.match(r"make (\w+)", command):
            assert f"\n{found[1]}:" in (ROOT / "Makefile").read_text()
        for path in re.findall(r"\b(?:docs|tests|services)/\S+", command):
            assert (ROOT / path.strip('"')).exists(), path


def test_a_wrong_command_or_option_would_be_noticed():
    for words in ("aks hi", "ask hi --who ann", "changes aprove 1", "ask hi there", "dev --port"):
        with pytest.raises(Exception, match=r"aks|--who|aprove|there|--port"):
            check_options(words.split())
    assert [path for path in RUN_ELSEWHERE.values() if not (ROOT / path).exists()] == []


class Reader:
    """Types a page's commands into a shell, and fills in the ids that the page cannot know."""

    def __init__(self, user, dev):
        self.user, self.dev, self.variables, self.printed = user, dev, [], ""
        self.staff = token_of(user.folder / ".shophand", "staff:ann")

    def type(self, command):
        for program in re.findall(r"\b(curl|jq) ", command):
            if not shutil.which(program):
                unavailable(f"{program} is not on PATH")
        if re.fullmatch(r"(export )?\w+=(\S+|\$\(.*\))", command):
            self.variables.append(self._filled_in(command))
            command = "shophand settings" if command.startswith("export") else "true"
        script = "\n".join([*self.variables, self._filled_in(command)])
        env = os.environ | self.user.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.user.folder,
            env=env,
            input="",
            capture_output=True,
            text=True,
        )
        said = done.stdout + done.stderr
        assert done.returncode == 0, f"{command}\n{said}"
        assert not re.search(r"""Traceback|That didn't work|"error"|RUN_ERROR""", said), f"{command}\n{said}"
        self.printed += said

    def _filled_in(self, command):
        for placeholder, value in {
            r" \[[A-Z-][^]]*\]": lambda: "",
            r"localhost:8400": lambda: self.dev.url,
            r"(?<=--conversation )ID": self._conversation,
            r"(?<=confirm )ID": lambda: re.findall(r"chg_\w+", self.printed)[-1],
            r"(?<=undo )chg_\w+…": lambda: self._changes("applied")[0]["id"],
            r"chg_\w+…": self._staged,
            r"(?<=--at )\S+": lambda: f"{now() + timedelta(1):%Y-%m-%dT%H:%MZ}",
        }.items():
            command = re.sub(placeholder, lambda _, value=value: value(), command)
        # These would spoil the demo shop for the other pages.
        return re.sub(r"^shophand (import|switch) .*", r"\g<0> --shop spare", command)

    def _conversation(self):
        earlier = re.findall(r"Conversation: (\w+)", self.printed)
        return earlier[-1] if earlier else self._say("morning digest")

    def _say(self, text):
        turn = {"threadId": new_id(), "runId": new_id(), "messages": [{"role": "user", "content": text}]}
        http("POST", f"{self.dev.url}/v1/turns", self.staff, turn)
        return turn["threadId"]

    def _staged(self):
        self._say("cut the price of the Weekender Dome Tent by 1%")
        return self._changes("pending")[0]["id"]

    def _changes(self, status):
        return http("GET", f"{self.dev.url}/v1/changes?status={status}", self.staff)["changes"]


@pytest.fixture(scope="module")
def running(tmp_path_factory, mongodb, mongodb_url):
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    shutil.copy(ROOT / "docs/examples/products.csv", folder)
    (folder / "shophand.toml").write_text("[shops.demo]\n[shops.spare]\n")
    env = {"SHOPHAND_MONGODB__URL": mongodb_url, "SHOPHAND_MONGODB__DATABASE": f"test_{new_id()}"}
    with User(folder, env=env) as user:
        yield user, Dev(user)
    mongodb.drop_database(env["SHOPHAND_MONGODB__DATABASE"])


def runs_here(command):
    return not re.search("|".join([NEVER_RUN, *RUN_ELSEWHERE]), command)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(runs_here, commands_in(page)))], ids=lambda page: page.name
)
def test_the_commands_of_a_page_work_in_their_order(page, running):
    reader = Reader(*running)
    for command in filter(runs_here, commands_in(page)):
        reader.type(command)
