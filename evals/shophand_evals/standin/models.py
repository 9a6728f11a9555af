"""What differs from one model to the next."""

from dataclasses import dataclass

from shophand_evals.standin.rejection import Rejected

MAX_OUTPUT_TOKENS = 128_000


@dataclass(frozen=True)
class Traits:
    thinking_types: tuple[str, ...] = ("adaptive",)
    forces_tools: bool = False
    default_effort: str = "medium"
    cache_minimum: int = 512


_MODELS = {
    "claude-fable-5-2": Traits(default_effort="high"),
    "claude-sonnet-5-5": Traits(("adaptive", "between_tools"), default_effort="high"),
    "claude-haiku-5-5": Traits(("adaptive", "disabled"), forces_tools=True),
    "claude-sonnet-4-6": Traits(("adaptive", "disabled"), forces_tools=True, cache_minimum=1024),
    "claude-haiku-4-5": Traits(("disabled",), forces_tools=True, cache_minimum=4096),
}
_RETIRED = "claude-sonnet-4-5"


def traits_of(model: str) -> Traits:
    """Accepts a cloud's prefixes and suffixes. A Claude model not listed gets the rules of Sonnet 5.6."""
    if "claude-" not in model or _RETIRED in model:
        raise Rejected(f"model: {model}", 404, "not_found_error")
    return next((traits for name, traits in _MODELS.items() if name in model), Traits())
