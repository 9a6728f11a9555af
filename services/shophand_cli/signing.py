"""Who a command speaks as, and which secret may vouch for that to which gateway."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self
from urllib.parse import urlsplit

from pydantic import ValidationError

from shophand.errors import SetupError, explain
from shophand.identity import Actor
from shophand.settings import load_settings
from shophand.settings.gateway import GatewaySettings
from shophand_cli.data_dir import DataDir, Running, running_on
from shophand_cli.local.processes import LOOPBACK, accepts

_THIS_MACHINE = {LOOPBACK, "localhost"}


@dataclass(frozen=True)
class Signer:
    """A gateway, and settings that hold its secret."""

    url: str
    settings: GatewaySettings
    shops: Sequence[str]
    model: str | None = None
    """Which model is answering, where we know."""

    @classmethod
    def of(cls, running: Running) -> Self:
        settings = GatewaySettings.model_validate(running.tables["gateway"])
        return cls(running.url, settings, running.shops, running.model)

    def sign(self, shop: str, actor: Actor, lifetime: timedelta = timedelta(minutes=10)) -> str:
        from shophand import tokens

        return tokens.sign(self.settings, shop, actor, lifetime)


def known_signer(url: str, folder: DataDir) -> Signer:
    """A local secret is used only towards the `dev` that holds it. Other gateways need `gateway.secret`."""
    host, port = host_and_port(url)
    if host in _THIS_MACHINE and (running := running_on(port, folder)):
        return Signer.of(running)
    settings = load_settings()
    if settings.gateway.secret or any(shop.secret for shop in settings.gateway.shops.values()):
        return Signer(url, settings.gateway, list(settings.shops))
    if host in _THIS_MACHINE and not accepts(port):
        raise SetupError(f"Nothing is listening at {url}. Start `shophand dev`, or leave out --url.")
    raise SetupError(
        f"{url} is not a `shophand dev` of yours, so no local secret is used for it. "
        "Pass --token, or set gateway.secret (SHOPHAND_GATEWAY__SECRET) to that gateway's secret."
    )


def host_and_port(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in ("http", "https"):
            return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    raise SetupError(f"--url must look like http://127.0.0.1:8400, not {url[:200]}")


def actor_named(person: str, permissions: Sequence[str] | None = None) -> Actor:
    """The person that `--as` names. Staff may do everything unless `permissions` says otherwise."""
    role, _, name = person.partition(":")
    if role not in ("shopper", "guest", "staff") or not name:
        raise SetupError("--as must be shopper:ID, guest:ID or staff:ID.")
    if permissions and role != "staff":
        raise SetupError("--permission is for staff: add --as staff:ID.")
    try:
        if role == "staff":
            return Actor(id=name, role="staff", permissions=tuple(permissions or ["*"]))
        return Actor(id=name, guest=role == "guest")
    except ValidationError as error:
        raise SetupError(f"Bad --as or --permission: {explain(error)}") from None


def pick_shop(named: str | None, shops: Sequence[str]) -> str:
    if named and named not in shops:
        raise SetupError(f"There is no shop {named[:60]!r}. The settings have: {', '.join(shops)}.")
    return named or shops[0]
