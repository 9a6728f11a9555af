"""Why a model call failed, sorted by what can be done about it."""

from collections.abc import Mapping
from typing import Literal

Remedy = Literal["retry", "retry_or_fall_back", "more_tokens", "compact", "strip_thinking", "none"]

_LASTING = {"authentication_error", "billing_error", "permission_error", "not_found_error"}


class ModelFailure(Exception):
    def __init__(self, code: str, remedy: Remedy, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.remedy = remedy
        self.retry_after = retry_after


def api_failure(status: int, body: object, headers: Mapping[str, str]) -> ModelFailure:
    """An error response, or an `error` event in a stream, which arrives under status 200."""
    error = body.get("error", body) if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {}
    code, message = str(error.get("type") or f"http_{status}"), str(error.get("message", ""))[:300]
    remedy = _remedy(status, code, message, str(error))
    if remedy == "retry" and status != 200 and headers.get("x-should-retry") == "false":
        remedy = "none"
    return ModelFailure(code, remedy, message, _retry_after(headers))


def _remedy(status: int, code: str, message: str, whole: str) -> Remedy:
    if code in _LASTING or "enforced_spend_limit_reached" in whole:
        return "none"
    if status == 413 or "too long" in message:
        return "compact"
    if status == 400 or code == "invalid_request_error":
        about_thinking = any(word in message for word in ("different conversation", "signature", "thinking"))
        return "strip_thinking" if about_thinking else "none"
    if code in ("overloaded_error", "rate_limit_error") or status in (429, 503, 529):
        return "retry_or_fall_back"
    return "retry" if status in (200, 408, 409) or status >= 500 else "none"


def _retry_after(headers: Mapping[str, str]) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if (wait := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(wait) / per_second
    return 0
