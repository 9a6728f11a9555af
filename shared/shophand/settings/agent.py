"""Settings for the models and the loop."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, SecretStr

from shophand.settings.section import Seconds, Section

Dollars = Annotated[Decimal, Field(ge=0)]


class ModelChoice(Section):
    name: str = Field(default="claude-sonnet-5-6", min_length=1)
    """The model's id, as the provider spells it."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] = "low"
    """How hard the model thinks."""
    max_tokens: int = Field(default=4096, ge=256, le=64_000)
    """The most that a model call may write, thinking included. A cut-off call is retried with more."""


class MemoryModelChoice(ModelChoice):
    name: str = Field(default="claude-haiku-5-5", min_length=1)
    """The model's id, as the provider spells it."""


class Price(Section):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_write: Dollars
    cache_read: Dollars


class ModelSettings(Section):
    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """Who serves Claude. Each reads its credentials and region from the environment, as its SDK does."""
    base_url: str | None = None
    """Overrides the provider's address."""
    api_key: SecretStr | None = None
    """Overrides the key that the SDK finds in the environment."""
    shopper: ModelChoice = ModelChoice()
    staff: ModelChoice = ModelChoice()
    memory: MemoryModelChoice = MemoryModelChoice()
    fallback: str | None = None
    """A model that takes over a conversation when the first one stays overloaded."""
    idle_timeout: Seconds = 45
    """Seconds of silence after which a model call counts as failed."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """Prices by model id, where they differ from the built-in list."""


class SpendingSettings(Section):
    """Caps on model cost in US dollars. Daily caps start again at midnight UTC."""

    conversation: Dollars = Decimal(10)
    """One conversation, in all."""
    guest: Dollars = Decimal(1)
    """One anonymous visitor, a day."""
    address: Dollars = Decimal(10)
    """All guests at one network address, a day."""
    guests: Dollars = Decimal(200)
    """All guests of a shop together, a day. Keep it below `shop`, so that they cannot use up everyone's."""
    shopper: Dollars = Decimal(5)
    """One signed-in shopper, a day."""
    staff: Dollars = Decimal(50)
    """One member of staff, a day."""
    shop: Dollars = Decimal(1000)
    """One shop, a day."""


class DelegateBudget(Section):
    """What one delegated task may use. At the last round, or past the tokens, it must report."""

    rounds: int = Field(default=6, ge=2, le=50)
    """Model calls."""
    seconds: Seconds = 60
    """Time, after which it is given up."""
    tokens: PositiveInt = 150_000
    """Input and output of all its calls."""


class AgentSettings(Section):
    turn_timeout: Seconds = 120
    """Seconds that a turn may take, retries included."""
    max_rounds: int = Field(default=10, ge=2, le=50)
    """Model calls in one turn. In the last, the model must answer without tools."""
    max_attempts: PositiveInt = 4
    """Tries of one model call."""
    retry_delay: Seconds = 0.5
    """Seconds before the second try; doubled for each further one."""
    read_timeout: Seconds = 15
    """Seconds to wait for a backend read."""
    write_timeout: Seconds = 30
    """Seconds to wait for a backend write, after which its outcome counts as unknown."""
    preload_timeout: Seconds = 0.8
    """Seconds to wait for preloads. One that is late is left out."""
    max_result_chars: int = Field(default=12_000, ge=1000)
    """The size of one tool result. Whole records are dropped to fit."""
    compact_at_tokens: int = Field(default=120_000, ge=2000)
    """The request size at which older turns lose their tool results."""
    max_in_flight: PositiveInt = 1000
    """Turns that one process holds before it stops taking more."""
    cache_bytes: PositiveInt = 8 * 2**20
    """Memory for conversations between their turns, at about 10 KB a turn. One that is not in it is read again."""
    max_waiting: PositiveInt = 32
    """Messages that may wait in one conversation. One more is turned away."""
    retention_days: PositiveInt = 90
    """Days after its last turn at which a conversation is deleted."""
    spending: SpendingSettings = SpendingSettings()
    delegates: DelegateBudget = DelegateBudget()
