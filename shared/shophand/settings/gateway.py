"""Settings for the HTTP gateway."""

from pydantic import Field, SecretStr

from shophand.settings.section import Section


class GatewaySettings(Section):
    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8400, ge=0, le=65535)
    """The port to listen on."""
    secret: SecretStr | None = Field(default=None, min_length=32)
    """Signs and checks identity tokens. It has no default; `dev` makes one and keeps it in its data folder."""
