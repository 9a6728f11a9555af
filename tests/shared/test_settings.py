import pytest

from shophand.errors import SetupError
from shophand.settings import load_settings


@pytest.fixture
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "shophand.toml"


def test_the_environment_overrides_the_file_key_by_key(toml, monkeypatch):
    toml.write_text('\ufeff[model.staff]\r\nname = "claude-opus-5-6"\r\neffort = "high"\r\n')
    monkeypatch.setenv("SHOPHAND_MODEL__STAFF__EFFORT", "medium")
    model = load_settings().model
    assert (model.staff.name, model.staff.effort) == ("claude-opus-5-6", "medium")
    assert (model.shopper.name, model.shopper.effort) == ("claude-sonnet-5-6", "low")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[agent]\nmax_round = 3", "agent.max_round: unknown key"),
        ("[agnet]\nmax_rounds = 3", "agnet: unknown key"),
        ("[agent]\nmax_rounds = 'many'", "agent.max_rounds: Input should be a valid integer"),
        ("[shops.a]\nadapters = ['erp']", r"there is no \[adapters.erp\] table"),
        ("[shops.a]\ntimezone = 'Mars/Base'", "shops.a.timezone"),
        ("[agent", "Cannot read shophand.toml"),
    ],
)
def test_a_bad_file_names_the_key(toml, text, message):
    toml.write_text(text)
    with pytest.raises(SetupError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("variable", "message"),
    [("SHOPHAND_PORT", "SHOPHAND_PORT is unknown"), ("SHOPHAND_GATEWAY__PROT", "gateway.prot: unknown key")],
)
def test_an_unknown_variable_is_an_error(toml, monkeypatch, variable, message):
    monkeypatch.setenv(variable, "1")
    with pytest.raises(SetupError, match=message):
        load_settings()


def test_a_refused_secret_is_not_printed(toml, monkeypatch):
    monkeypatch.setenv("SHOPHAND_GATEWAY__SECRET", "hunter2")
    with pytest.raises(SetupError, match=r"gateway\.secret") as error:
        load_settings()
    assert "hunter2" not in str(error.value)
