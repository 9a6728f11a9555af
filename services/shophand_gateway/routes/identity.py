"""Guest tokens, and what a token stands for."""

from datetime import timedelta

from fastapi import APIRouter, Request
from pydantic import AwareDatetime

from shophand import tokens
from shophand.clock import new_id, now
from shophand.errors import Refusal
from shophand.events.base import Payload
from shophand.events.conversation import MAX_MESSAGE_CHARS
from shophand.identity import Actor
from shophand.settings.section import Slug
from shophand_gateway.access import Anyone, address_of, check_page
from shophand_gateway.context import DevInfo, Wired
from shophand_gateway.errors import not_found

router = APIRouter(prefix="/v1", tags=["Identity"])


class GuestRequest(Payload):
    shop: Slug | None = None
    """The default is the first shop in the settings."""


class GuestToken(Payload):
    token: str
    expires_at: AwareDatetime


class Me(Payload):
    shop: str
    shop_name: str
    person: str
    actor: Actor
    capabilities: list[str]
    """What the shop's systems offer."""
    link_hosts: list[str]
    """Draw a link in the model's text as a link only if it leads to one of these."""
    max_message_chars: int = MAX_MESSAGE_CHARS
    dev: DevInfo | None
    """Set under `shophand dev`."""


@router.post("/guest-tokens", status_code=201)
async def issue_guest_token(
    request: Request, context: Wired, asked: GuestRequest | None = None
) -> GuestToken:
    """A new anonymous identity. It needs no token."""
    settings = context.runtime.settings
    shop = (asked and asked.shop) or settings.default_shop
    if shop not in settings.shops:
        raise not_found("shop")
    check_page(request, shop)
    if not settings.gateway.admits_guests(shop):
        raise Refusal("forbidden", "This shop lets no guests in. Sign in first.")
    await context.rates.guest(shop, address_of(request))
    lifetime = timedelta(days=settings.gateway.guest_days)
    expires_at = (now() + lifetime).replace(microsecond=0)
    token = tokens.sign(settings.gateway, shop, Actor(id=new_id(), guest=True), lifetime)
    return GuestToken(token=token, expires_at=expires_at)


@router.get("/me")
async def read_me(context: Wired, who: Anyone) -> Me:
    """Who the gateway takes the caller to be."""
    return Me(
        shop=who.shop,
        shop_name=context.runtime.settings.shops[who.shop].name,
        person=who.actor.person,
        actor=who.actor,
        capabilities=sorted(context.backend.capabilities(who.shop)),
        link_hosts=context.settings.link_hosts_of(who.shop),
        dev=context.dev,
    )
