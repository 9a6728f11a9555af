"""Identity tokens: JWTs that name a shop and a person in it."""

import asyncio
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import jwt
from cachetools import TTLCache
from pydantic import ValidationError

from shophand.errors import Outage, Refusal, SetupError, explain
from shophand.identity import Actor
from shophand.settings import Settings
from shophand.settings.gateway import GatewaySettings

MAX_TOKEN_CHARS = 8192

_SHARED = "HS256"
_PUBLIC = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_CLOCK_SKEW = 60
_KEY_RETRY_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Identity:
    """What a valid token says."""

    shop: str
    actor: Actor
    expires: float
    """Seconds since 1970."""


def sign(settings: GatewaySettings, shop: str, actor: Actor, lifetime: timedelta = timedelta(hours=1)) -> str:
    """A token that a gateway with these settings accepts. Raises `SetupError` if they cannot make one."""
    secret = _secret(settings, shop, guest=actor.guest)
    if secret is None:
        own_keys = settings.access(shop).jwks_url
        name = f"gateway.shops.{shop}.secret" if own_keys else "gateway.secret (SHOPHAND_GATEWAY__SECRET)"
        raise SetupError(f"To sign a token, set {name} to 32 or more random characters.")
    access = settings.access(shop)
    claims = actor.model_dump(mode="json", exclude_defaults=True, exclude={"id"}) | {
        "sub": actor.id,
        "shop": shop,
        "aud": access.audience,
        "exp": int(time.time() + lifetime.total_seconds()),
    }
    return jwt.encode(claims | ({"iss": access.issuer} if access.issuer else {}), secret, _SHARED)


class Verifier:
    """Checks tokens, and remembers a good one for a minute or until it expires."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._known: TTLCache[str, Identity] = TTLCache(maxsize=10_000, ttl=60)
        self._key_sets = {
            shop: _KeySet(access.jwks_url)
            for shop, access in settings.gateway.shops.items()
            if access.jwks_url
        }

    async def verify(self, token: str) -> Identity:
        """Raises `Refusal` (`invalid_token`, `token_expired`), or `Outage` if a shop's JWKS is away."""
        identity = self._known.get(token)
        if identity is None:
            try:
                identity = self._known[token] = await self._check(token)
            except ValidationError as error:
                raise _invalid(explain(error)) from None
            except (jwt.PyJWTError, ValueError, OverflowError) as error:
                raise _invalid(str(error)[:200]) from None
        if identity.expires <= time.time():
            raise Refusal("token_expired", "The token has expired. Get a new one.")
        return identity

    async def _check(self, token: str) -> Identity:
        if len(token) > MAX_TOKEN_CHARS:
            raise _invalid(f"it is longer than {MAX_TOKEN_CHARS:,} characters")
        # What the token claims only picks the key; nothing is believed until that key has checked it.
        unchecked = jwt.decode_complete(token, options={"verify_signature": False})
        header, shop = unchecked["header"], unchecked["payload"].get("shop")
        if not isinstance(shop, str) or shop not in self._settings.shops:
            raise _invalid("its `shop` is missing or is not served here")
        key: str | jwt.PyJWK | None = None
        if header.get("alg") == _SHARED:
            key = _secret(self._settings.gateway, shop, guest=unchecked["payload"].get("guest") is True)
        elif header.get("alg") in _PUBLIC and shop in self._key_sets:
            key = await self._key_sets[shop].key(header.get("kid", ""))
        if key is None:
            raise _invalid("this shop has no key for its algorithm")
        access = self._settings.gateway.access(shop)
        claims = jwt.decode(
            token,
            key,
            [header["alg"]],
            audience=access.audience,
            issuer=access.issuer,
            leeway=_CLOCK_SKEW,
            # `verify` checks the expiry on every use, with no leeway.
            options={"require": ["exp", "sub"], "verify_exp": False},
        )
        if not isinstance(claims["exp"], int | float) or not claims["exp"] < 2**37:
            raise _invalid("`exp` must be a time in seconds")
        return Identity(shop, self._actor(shop, claims), claims["exp"])

    def _actor(self, shop: str, claims: dict[str, Any]) -> Actor:
        actor = Actor.model_validate(claims | {"id": claims["sub"]})
        if actor.guest and (actor.role != "shopper" or actor.permissions or actor.former_guest):
            raise _invalid("a guest has no role, permissions or former_guest")
        if actor.guest and not self._settings.gateway.admits_guests(shop):
            raise _invalid("this shop lets no guests in")
        return actor


class _KeySet:
    """A shop's published keys. One fetch runs at a time, so a slow key server ties up one thread."""

    def __init__(self, url: str) -> None:
        self._client = jwt.PyJWKClient(url, timeout=5)
        self._fetching = asyncio.Lock()
        self._failed_at = -float("inf")

    async def key(self, key_id: str) -> jwt.PyJWK:
        async with self._fetching:
            if time.monotonic() - self._failed_at > _KEY_RETRY_SECONDS:
                try:
                    return await asyncio.to_thread(self._client.get_signing_key, key_id)
                except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, ValueError, OSError):
                    self._failed_at = time.monotonic()
        raise Outage("the shop's JWKS cannot be read")


def _secret(settings: GatewaySettings, shop: str, *, guest: bool) -> str | None:
    """Whoever holds the common secret must not be able to speak for a shop that has keys of its own."""
    access = settings.access(shop)
    secret = access.secret or (settings.secret if guest or not access.jwks_url else None)
    return secret.get_secret_value() if secret else None


def _invalid(reason: str) -> Refusal:
    return Refusal("invalid_token", f"The token is not valid: {reason}.")
