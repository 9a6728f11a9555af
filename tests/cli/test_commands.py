"""What commands refuse before they start anything."""

import socket
import subprocess
import sys
from textwrap import dedent

import jwt
import pytest
from typer.testing import CliRunner

from shophand.errors import SetupError
from shophand.settings import Settings, load_settings
from shophand_cli.data_dir import DataDir
from shophand_cli.main import app
from shophand_cli.secret_settings import environment_for
from shophand_cli.signing import known_signer


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def shophand(*words, **options):
    return CliRunner().invoke(app, words, catch_exceptions=False, **options)


def test_help_loads_no_heavy_library():
    script = dedent("""
        import sys
        from shophand_cli.main import app
        app(["--help"], standalone_mode=False)
        print(*sys.modules)
    """)
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {"dev", "serve", "ask", "chat", "token", "asyncapi", "dead-letters", "import"} <= set(words)
    assert not {"pydantic", "rich", "asyncio", "pymongo", "aiohttp", "anthropic"} & set(words)


@pytest.mark.parametrize(
    ("words", "env", "said"),
    [
        (["ask", " \u200b"], {}, "the message is empty"),
        (["ask", "x" * 8001], {}, "8,001 characters, and the limit is 8,000"),
        (["ask", "hi", "--conversation", "../me"], {}, "conversation"),
        (["ask", "hi", "--as", "admin:1"], {}, "--as must be"),
        (["ask", "hi", "--permission", "approve"], {}, "--permission is for staff"),
        (["ask", "hi", "--url", "localhost:99999"], {}, "--url must look like"),
        (["token", "--shop", "\x1b[2J[/red]"], {}, "There is no shop"),
        (["dev"], {"SHOPHAND_GATEWAY__PROT": "1"}, "gateway.prot: unknown key. Did you mean port?"),
        (["dev"], {"SHOPHAND_SHOPS__A__CART__X": "1"}, "The keys there are max_quantity,"),
        (["settings"], {"SHOPHAND_SHOPS__A__PACKS": '["travle"]'}, "The installed packs are"),
        (["dev"], {"SHOPHAND_MODEL__SHOPPER__EFFORT": "some"}, "model.shopper.effort"),
        (["serve", "agent"], {}, "kafka.servers"),
    ],
)
def test_bad_input_gets_one_plain_line(words, env, said):
    result = shophand(*words, env=env)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout, line.isprintable()) == (1, "", True)
    assert said in line


@pytest.mark.parametrize(
    ("flags", "permissions"), [([], ["*"]), (["--permission", "a", "--permission", "b"], ["a", "b"])]
)
def test_staff_may_do_everything_unless_permissions_are_given(tmp_path, flags, permissions):
    token = shophand("token", "--as", "staff:bo", *flags).stdout.strip()
    secret = (tmp_path / ".shophand" / "gateway.secret").read_text()
    claims = jwt.decode(token, secret, ["HS256"], audience="shophand")
    assert (claims["sub"], claims["role"], claims["permissions"]) == ("bo", "staff", permissions)


def test_a_folder_with_other_files_keeps_its_mode_and_one_that_anyone_can_write_is_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)
    assert shophand("token", "--data-dir", ".").exit_code == 0
    assert [path.stat().st_mode & 0o777 for path in (tmp_path, tmp_path / "gateway.secret")] == [0o755, 0o600]
    tmp_path.chmod(0o777)
    assert "not by everyone" in shophand("token", "--data-dir", ".").stderr


def test_a_local_secret_signs_only_for_the_dev_that_holds_it():
    """`known_signer` connects to nothing but this test's own sockets: it only picks the secret."""
    folder = DataDir()
    settings = folder.with_secrets(Settings().changed(mongodb={"url": "mongodb://127.0.0.1"}))
    with socket.create_server(("127.0.0.1", 0)) as ours, socket.create_server(("127.0.0.1", 0)) as other:
        port = ours.getsockname()[1]
        with folder.announce(settings, f"http://127.0.0.1:{port}", port, "a model", kafka=False):
            signer = known_signer(f"http://localhost:{port}/", DataDir(folder.path / "elsewhere"))
            assert (signer.url, signer.settings.secret) == (
                f"http://127.0.0.1:{port}",
                settings.gateway.secret,
            )
            for url in (
                f"http://shop.invalid:{port}",
                f"http://127.0.0.1:{port}@shop.invalid:{port}",
                f"http://127.0.0.1:{other.getsockname()[1]}",
            ):
                with pytest.raises(SetupError, match="no local secret is used"):
                    known_signer(url, folder)


def test_a_service_process_gets_the_same_settings_less_the_secrets_of_others(tmp_path, monkeypatch):
    (tmp_path / "voice.md").touch()
    (tmp_path / "shophand.toml").write_text(
        f"""
        shops.zed = {{ prompt = "voice.md", timezone = "Asia/Tokyo" }}
        shops.abe = {{}}
        adapters.builtin.options.key = "backend-secret"
        gateway.shops.zed.secret = "{"shop-secret" * 4}"
        approval.keys.slack = "{"approval-secret" * 4}"
        """
    )
    monkeypatch.setenv("ANTHROPIC_API_KEY", "model-secret")
    settings = load_settings()
    environments = {name: environment_for(name, settings) for name in ("agent", "adapters", "gateway")}
    secrets = ("backend-secret", "shop-secret", "approval-secret", "model-secret")
    assert {name: [s for s in secrets if s in str(env)] for name, env in environments.items()} == {
        "agent": ["model-secret"],
        "adapters": ["backend-secret"],
        "gateway": ["shop-secret", "approval-secret"],
    }
    for name, value in environments["agent"].items():
        monkeypatch.setenv(name, value)
    seen = load_settings()
    assert (seen.default_shop, seen.shops["zed"].prompt) == ("zed", tmp_path / "voice.md")
    assert not seen.approval.keys
