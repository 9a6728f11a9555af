"""What the backends that are reached over HTTP share: their options, and one bounded JSON exchange."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated, Any, Self, TypeVar

import aiohttp
from pydantic import (
    BaseModel,
    Field,
    HttpUrl,
    Json,
    SecretStr,
    StringConstraints,
    ValidationError,
    model_validator,
)

from shophand.errors import SetupError, explain
from shophand.settings.section import Seconds, Section
from shophand.telemetry import log
from shophand_adapters.credentials import Credentials

MAX_ANSWER_BYTES = 4 * 2**20
ANY_ADAPTER = "SHOPHAND_ADAPTERS__NAME__"
"""In advice. Whoever shows it, and knows the adapter's name, fills that in."""

T = TypeVar("T", bound=BaseModel)
Headers = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9-]+$")], SecretStr]


class BadAnswer(Exception):
    """No usable answer came, so a write may or may not have happened. The message holds no credential."""

    def __init__(self, seen: str, fix: str, *, reached: bool = True) -> None:
        super().__init__(seen)
        self.fix = fix
        self.reached = reached
        """False if no other call would fare better."""
        # The service logs only the type of an error, as it cannot tell whose message is safe. This one is.
        log.warning("a backend gave no usable answer", seen=seen)


class RemoteOptions(Section):
    url: HttpUrl
    token: SecretStr | None = None
    """Sent as `Authorization: Bearer`."""
    headers: Headers | Json[Headers] = Field(default_factory=dict)
    """Sent with every request, for other kinds of authentication. A variable gives them as JSON."""
    timeout: Seconds = 15
    """For one request. The asker's own deadline applies too."""
    max_connections: int = Field(default=100, ge=1)
    allow_http: bool = False
    """Allow plain http to another machine, on a network that you trust."""

    @model_validator(mode="after")
    def _keeps_credentials_safe(self) -> Self:
        if self.url.username or self.url.password or self.url.query or self.url.fragment:
            raise ValueError(
                "url: leave out any user, password and query; credentials go in token or headers"
            )
        if self.url.scheme == "http" and not (self.allow_http or _is_loopback(self.url.host or "")):
            raise ValueError("url: use https, or set allow_http = true on a network that you trust")
        if not all(value.isascii() and value.isprintable() for value in self.secret_headers().values()):
            raise ValueError(
                "token and headers: a value must be one line of ASCII, with no line end after it"
            )
        return self

    def secret_headers(self) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {self.token.get_secret_value()}"} if self.token else {}
        return bearer | {name: value.get_secret_value() for name, value in self.headers.items()}

    def credentials(self) -> Credentials:
        """A header such as `X-Channel` may be no secret, and its value may well be in an answer."""
        return Credentials.among(self.secret_headers())


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def read_options(model: type[T], options: Mapping[str, Any], backend: str) -> T:
    """Raises `SetupError`."""
    try:
        return model.model_validate(options)
    except ValidationError as error:
        raise SetupError(f"Bad option of the {backend} backend: {explain(error)}.") from None


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    """With the credentials hidden, in case the other side echoes one."""
    retry_after: str | None = None

    def parse(self, model: type[T], fix: str) -> T:
        try:
            return model.model_validate_json(self.text)
        except ValidationError as error:
            raise BadAnswer(f"the answer is not a valid {model.__name__}: {explain(error)}.", fix) from None

    def unexpected(self, fix: str) -> BadAnswer:
        if self.status in (401, 403):
            advice = f"Put the server's token in {ANY_ADAPTER}OPTIONS__TOKEN, or use the option headers."
            return BadAnswer(f"HTTP {self.status}: the credentials were not accepted.", advice, reached=False)
        if 300 <= self.status < 400:
            return BadAnswer(
                f"HTTP {self.status}: redirects are not followed.", "Set url to the final address."
            )
        return BadAnswer(f"HTTP {self.status}.", fix)


class Remote:
    """It follows no redirect, keeps no cookie and never retries."""

    def __init__(self, session: aiohttp.ClientSession, options: RemoteOptions) -> None:
        self._session = session
        self._secret_headers = options.secret_headers()
        self._credentials = options.credentials()

    async def send(
        self, method: str, url: str, body: str | None = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """Raises `BadAnswer` or `TimeoutError`."""
        sent = {"Accept": "application/json", "Content-Type": "application/json", **(headers or {})}
        try:
            async with self._session.request(
                method, url, data=body, headers=sent | self._secret_headers, allow_redirects=False
            ) as response:
                received = bytearray()
                async for chunk in response.content.iter_any():
                    received += chunk
                    if len(received) > MAX_ANSWER_BYTES:
                        raise BadAnswer(f"the answer is over {MAX_ANSWER_BYTES:,} bytes.", "Send less.")
        except TimeoutError:
            raise
        except aiohttp.ClientSSLError as error:
            fix = "Use the name on the server's certificate. For a private authority, set SSL_CERT_FILE."
            raise BadAnswer(f"TLS with {error.host}:{error.port} failed.", fix, reached=False) from None
        except aiohttp.ClientConnectorError as error:
            fix = "Check the adapter's url, and that the server is running."
            raise BadAnswer(f"cannot connect to {error.host}:{error.port}.", fix, reached=False) from None
        except aiohttp.ClientError as error:
            raise BadAnswer(
                f"the exchange broke off with {type(error).__name__}.", "See the server's log."
            ) from None
        text = self._credentials.hide(received.decode(errors="replace"))
        return Answer(response.status, text, response.headers.get("Retry-After"))


@asynccontextmanager
async def open_remote(options: RemoteOptions) -> AsyncIterator[Remote]:
    """Connects to nothing yet, so a server that is away does not stop the adapter from starting."""
    async with aiohttp.ClientSession(
        # Shorter than most servers keep an idle connection, as a write that meets a closed one is in doubt.
        connector=aiohttp.TCPConnector(limit=options.max_connections, keepalive_timeout=4),
        timeout=aiohttp.ClientTimeout(total=options.timeout),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:
        yield Remote(session, options)
