"""A person's decision, signed by the UI that took it. The agent holds no key, so it cannot make one."""

from collections.abc import Mapping
from typing import Literal

import jwt
from pydantic import AwareDatetime, Field, SecretStr, ValidationError

from shophand.changes.change import Change
from shophand.clock import Id, new_id, now
from shophand.errors import Refusal, explain
from shophand.events.base import Payload
from shophand.events.changes import MAX_REASON_CHARS, DecisionMade
from shophand.identity import Actor

AUDIENCE = "shophand.changes"
_ALGORITHM = "HS256"

Verdict = Literal["approve", "reject", "mark_applied", "mark_failed"]
"""A shopper's confirmation is `approve`. The last two settle an unknown outcome."""


class Decision(Payload):
    """The claims of the JWT, beside `aud`."""

    id: Id = Field(default_factory=new_id)
    at: AwareDatetime = Field(default_factory=now)
    shop: Id
    change: Id
    digest: str
    """Of the change that the person saw."""
    verdict: Verdict
    by: Actor
    apply: bool = False
    """Apply it as soon as it has every approval, unless it is scheduled."""
    apply_at: AwareDatetime | None = None
    """Apply it at this time."""
    reason: str = Field(default="", max_length=MAX_REASON_CHARS)


def check_digest(change: Change, seen: str) -> None:
    if seen != change.digest:
        raise Refusal("wrong_digest", "digest: this is not the change that was shown. Look at it again.")


def sign(decision: Decision, ui: str, key: SecretStr) -> DecisionMade:
    claims = decision.model_dump(mode="json", exclude_none=True) | {"aud": AUDIENCE}
    signed = jwt.encode(claims, key.get_secret_value(), _ALGORITHM, {"kid": ui})
    return DecisionMade(shop=decision.shop, change=decision.change, signed=signed)


def verify(event: DecisionMade, keys: Mapping[str, SecretStr]) -> tuple[Decision, str]:
    """The decision and the name of the UI that signed it. Raises `Refusal`."""
    try:
        ui = jwt.get_unverified_header(event.signed)["kid"]
        claims = jwt.decode(event.signed, keys[ui].get_secret_value(), [_ALGORITHM], audience=AUDIENCE)
    except (jwt.InvalidTokenError, KeyError):
        raise Refusal("bad_signature", "The decision is not signed with a key of this shop's UIs.") from None
    # With a fresh default for either, the same token would count as a new decision each time.
    if missing := {"id", "at"} - claims.keys():
        raise Refusal("invalid_input", f"{min(missing)}: Field required")
    try:
        decision = Decision.model_validate(claims)
    except ValidationError as error:
        raise Refusal("invalid_input", explain(error)) from None
    if (decision.shop, decision.change) != (event.shop, event.change):
        raise Refusal("bad_signature", "The decision was signed for another change.")
    return decision, ui
