"""Settings for MongoDB, Kafka and telemetry."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt, SecretStr

from shophand.settings.section import Seconds, Section


class MongoSettings(Section):
    url: SecretStr | None = None
    """A replica set's connection string. Without it, `dev`, `ask` and `chat` run their own MongoDB."""
    database: str = Field(default="shophand", pattern=r"^[A-Za-z0-9_-]{1,63}$")
    """The database that holds every collection."""
    timeout: Seconds = 10
    """Seconds to wait for a primary before a call counts as an outage."""


class KafkaSettings(Section):
    servers: str | None = None
    """Bootstrap servers, separated by commas. Without it, `dev --kafka` runs its own broker."""
    prefix: str = Field(default="shophand.", pattern=r"^[A-Za-z0-9._-]{0,100}$")
    """Put before the name of every topic and consumer group."""
    create_topics: bool = True
    """Create missing topics on start, with their retention."""
    partitions: PositiveInt = 6
    """Partitions of a new topic, and so the most processes of one service that can share it."""
    replicas: PositiveInt | None = None
    """Replicas of a new topic. The default is three, or every broker of a smaller cluster."""
    session_timeout: Seconds = 6
    """Seconds until the work of a dead process moves to another."""
    tls: bool = False
    """Connect over TLS."""
    ca_file: Path | None = None
    """The certificate authority to trust, in place of the system's."""
    sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    """The SASL mechanism."""
    username: str = ""
    """The SASL user."""
    password: SecretStr = SecretStr("")
    """The SASL password."""


class TelemetrySettings(Section):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe line that is logged."""
    otlp_endpoint: str | None = None
    """Where to export traces over OTLP/HTTP, such as `http://localhost:4318/v1/traces`."""
    host: str = "127.0.0.1"
    """The address on which `serve` answers `/healthz`, `/readyz` and `/metrics`."""
    port: int = Field(default=0, ge=0, le=65535)
    """Their port. With 0 a free one is taken and logged."""
