"""Settings for the HTTP gateway."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, IPvAnyNetwork, PositiveInt, SecretStr

from shophand.settings.section import Seconds, Section, Slug


def _only_an_origin(origin: str) -> str:
    parts = urlsplit(origin)
    if parts.scheme not in ("http", "https") or origin != f"{parts.scheme}://{parts.netloc}" or "*" in origin:
        raise ValueError("write an origin as https://shop.example, with no path and no wildcard")
    return origin.lower().removesuffix(":443" if parts.scheme == "https" else ":80")


def _cannot_be_tampered_with(url: str) -> str:
    parts = urlsplit(url)
    local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if parts.scheme != "https" and not local:
        raise ValueError("keys must come over https, or from this machine")
    return url


Origin = Annotated[str, AfterValidator(_only_an_origin)]
Host = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[0-9]{1,5})?$")]


class ShopAccess(Section):
    """How one shop's people prove who they are."""

    secret: SecretStr | None = Field(default=None, min_length=32)
    """This shop's own HS256 secret, in place of `gateway.secret`."""
    jwks_url: Annotated[str, AfterValidator(_cannot_be_tampered_with)] | None = None
    """Where the shop publishes its public keys. With it, `gateway.secret` signs only this shop's guests."""
    issuer: str | None = None
    """The `iss` that the shop's tokens must have."""
    audience: str = "shophand"
    """The `aud` that the shop's tokens must have."""
    origins: tuple[Origin, ...] = ()
    """Web pages that may call the gateway for this shop, besides `gateway.origins`."""
    link_hosts: tuple[Host, ...] = ()
    """Hosts that the model's text may link to in this shop, besides `gateway.link_hosts`."""
    guests: bool | None = None
    """Overrides `gateway.guests`."""


class RateLimits(Section):
    """Counted in MongoDB, so they hold across processes. No stretch of one window holds more than a limit."""

    window: PositiveInt = 60
    """Seconds in a window."""
    visitor_turns: PositiveInt = 60
    """Messages and button presses of one person."""
    address_turns: PositiveInt = 600
    """Messages and button presses from one network address."""
    visitor_requests: PositiveInt = 300
    """Other requests of one person."""
    address_requests: PositiveInt = 3000
    """Other requests from one network address."""
    address_guests: PositiveInt = 60
    """Guest tokens issued to one network address."""


class GatewaySettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8400, ge=0, le=65535)
    """The port to listen on."""
    secret: SecretStr | None = Field(default=None, min_length=32)
    """Signs and checks identity tokens. It has no default; `dev` makes one in its data folder."""
    shops: dict[Slug, ShopAccess] = Field(default_factory=dict)
    """Keys and origins of single shops."""
    guests: bool = True
    """Whether anonymous visitors are let in."""
    guest_days: PositiveInt = 30
    """Days for which a guest token is valid."""
    origins: tuple[Origin, ...] = ()
    """Web pages that may call the gateway for any shop. The gateway's own pages always may."""
    link_hosts: tuple[Host, ...] = ()
    """Hosts, such as `help.shop.example`, that the model's text may link to, besides those of the origins."""
    proxies: tuple[IPvAnyNetwork, ...] = ()
    """Addresses or networks of your load balancers. Only their `X-Forwarded-For` is believed."""
    rate: RateLimits = RateLimits()
    max_body_bytes: PositiveInt = 2**20
    """The size of a request body."""
    max_streams: PositiveInt = 10_000
    """Open streams in one process."""
    max_visitor_streams: PositiveInt = 20
    """Open streams of one person in one process."""
    buffer_bytes: PositiveInt = 32 * 2**20
    """Memory for the recent events from which a running turn is resumed."""
    history_turns: PositiveInt = 50
    """Turns in a snapshot of a conversation."""
    heartbeat: Seconds = 5
    """Seconds of silence after which a stream sends a comment and looks for its turn's end in MongoDB."""
    client_timeout: Seconds = 30
    """Seconds that a client may take to send a body, or to accept the next piece of a stream."""
    answer_timeout: Seconds = 150
    """Seconds without a sign of the agent after which a turn's stream ends with `no_answer`."""

    def access(self, shop: str) -> ShopAccess:
        return self.shops.get(shop, _ORDINARY)

    def link_hosts_of(self, shop: str) -> list[str]:
        own = self.access(shop)
        pages = (urlsplit(origin).netloc for origin in self.origins + own.origins)
        return sorted({*pages, *self.link_hosts, *own.link_hosts})

    def admits_guests(self, shop: str) -> bool:
        own = self.access(shop).guests
        return self.guests if own is None else own


_ORDINARY = ShopAccess()
