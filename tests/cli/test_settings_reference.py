import re
from functools import reduce
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shophand.errors import SetupError
from shophand.settings import Settings
from shophand_cli.main import app
from shophand_cli.settings_reference import updated

PAGE = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()


def test_the_table_of_settings_is_current():
    assert updated(PAGE) == PAGE, "run: shophand settings --update docs/configuration.md"


def test_the_example_file_loads_and_variables_override_it(tmp_path, monkeypatch):
    (tmp_path / "shophand.toml").write_text(PAGE.split("```toml\n")[1].split("```")[0])
    monkeypatch.chdir(tmp_path)
    lines = CliRunner().invoke(app, ["settings"], env={"SHOPHAND_GATEWAY__PORT": "9"}).stdout.splitlines()
    assert {'shops.acme.timezone = "Europe/Berlin"', "gateway.port = 9"} <= set(lines)


def test_a_misspelt_key_in_any_table_gets_the_right_one():
    for key in re.findall(r"^\| `([\w.]+\.\w+)` \|", PAGE.partition("## Every setting")[2], re.M):
        *tables, name = key.replace("NAME", "a").split(".")
        given = reduce(lambda inner, table: {table: inner}, reversed(tables), {f"{name}_": 1})
        with pytest.raises(SetupError, match=f"Did you mean {name}\\?"):
            Settings().changed(**given)


def test_listing_the_settings_hides_secrets():
    secrets = {
        "SHOPHAND_GATEWAY__SECRET": "hunter2" * 6,
        "SHOPHAND_MONGODB__URL": "mongodb://me:hunter2@127.0.0.1/",
        "SHOPHAND_ADAPTERS__BUILTIN__OPTIONS": '{"key": "hunter2"}',
    }
    for flags in ([], ["--json"]):
        printed = CliRunner().invoke(app, ["settings", *flags], env=secrets).stdout
        assert "gateway.secret" in printed
        assert "hunter2" not in printed
