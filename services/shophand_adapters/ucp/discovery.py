"""Reads a shop's profile, and settles on a version, a transport and the capabilities that both sides have."""

from dataclasses import dataclass

from pydantic import AnyUrl, HttpUrl, TypeAdapter, ValidationError
from ucp_sdk.models.schemas.profile import Base as Profile

from shophand_adapters.remote import BadAnswer, Remote
from shophand_adapters.ucp.options import SHOPPING, UcpOptions, Version

_OLDER = TypeAdapter(dict[str, HttpUrl])
_NOT_A_PROFILE = "Set url to the address of a shop that publishes /.well-known/ucp."


@dataclass(frozen=True)
class Agreement:
    version: Version
    transport: str
    endpoint: str
    capabilities: frozenset[str]
    profile: str
    """Ours, for this version."""


async def negotiate(remote: Remote, options: UcpOptions) -> Agreement:
    """The newest version that both sides have. Raises `BadAnswer` or `TimeoutError`."""
    ucp = (await _read(remote, f"{str(options.url).rstrip('/')}/.well-known/ucp")).ucp
    try:
        older = _OLDER.validate_python((ucp.model_extra or {}).get("supported_versions") or {})
    except ValidationError:
        raise BadAnswer(
            "the shop's supported_versions are not addresses.", _NOT_A_PROFILE, reached=False
        ) from None
    theirs = {ucp.version, *older}
    shared = [version for version in options.profiles if version in theirs]
    if not shared:
        raise BadAnswer(
            f"the shop speaks UCP {', '.join(sorted(theirs))[:100]}, and the adapter {', '.join(options.profiles)}.",
            "Publish a profile for a version that the shop has, and add it to the adapter's profiles.",
            reached=False,
        )
    version = max(shared)
    if version != ucp.version:
        ucp = (await _read(remote, _trusted(older[version], options))).ucp
    endpoints = {
        service.transport: service.endpoint
        for service in (ucp.services or {}).get(SHOPPING, ())
        if service.endpoint and service.version == version
    }
    for transport in ("rest", "mcp"):
        if endpoint := endpoints.get(transport):
            offered = (ucp.capabilities or {}).items()
            names = frozenset(name for name, each in offered if any(it.version == version for it in each))
            return Agreement(
                version, transport, _trusted(endpoint, options), names, str(options.profiles[version])
            )
    raise BadAnswer(f"the shop has no REST or MCP endpoint for UCP {version}.", _NOT_A_PROFILE, reached=False)


async def _read(remote: Remote, url: str) -> Profile:
    answer = await remote.send("GET", url)
    if answer.status != 200:
        raise answer.unexpected(_NOT_A_PROFILE)
    return answer.parse(Profile, _NOT_A_PROFILE)


def _trusted(url: AnyUrl, options: UcpOptions) -> str:
    """A profile is outside text: it must not be able to send the credentials, or a request, anywhere."""
    if _origin(url) not in map(_origin, (options.url, *options.other_origins)):
        raise BadAnswer(
            f"the shop's profile points to {_origin(url)[:200]}, which the adapter does not trust.",
            "If that address is the shop's, add it to the adapter's other_origins.",
            reached=False,
        )
    return str(url)


def _origin(url: AnyUrl) -> str:
    return f"{url.scheme}://{url.host}:{url.port}"
