"""Who may call a route. Every route takes one of these, and gets the caller's `Identity`.

async def cart(who: Shopper) -> ...
async def approve(who: Annotated[Identity, staff("changes.approve")]) -> ...
"""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from shophand.conversations import Conversation, Conversations, may_use
from shophand.errors import Refusal
from shophand.identity import Role
from shophand.tokens import Identity
from shophand_gateway.context import Context, context_of
from shophand_gateway.errors import not_found
from shophand_gateway.guards import check_origin

GUEST_HEADER = "Shophand-Guest"

_BEARER = HTTPBearer(
    auto_error=False,
    bearerFormat="JWT",
    description=f"A shopper who was a guest before also sends the guest token, in `{GUEST_HEADER}`.",
)


class Requires:
    """Checks the token, the page's origin, the role and the permission, and counts the request."""

    def __init__(
        self,
        role: Role | None = None,
        permission: str | None = None,
        *,
        sellers: bool = True,
        counted: bool = True,
    ) -> None:
        self.role = role
        self.permission = permission
        self._sellers = sellers
        self._counted = counted

    async def __call__(
        self, request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> Identity:
        if bearer is None:
            raise Refusal("missing_token", "Send a token in the header `Authorization: Bearer TOKEN`.")
        context = context_of(request)
        who = await context.verifier.verify(bearer.credentials)
        request.state.actor = who.actor
        check_page(request, who.shop)
        if self.role not in (None, who.actor.role):
            raise Refusal("forbidden", f"This needs a token with the role {self.role}.")
        if self.permission and not who.actor.may(self.permission):
            raise Refusal("forbidden", f"This needs the permission {self.permission}.")
        if who.actor.seller is not None and not self._sellers:
            raise Refusal(
                "forbidden", "This covers the whole marketplace, so a seller's staff cannot use it."
            )
        if guest_token := request.headers.get(GUEST_HEADER):
            who = await _with_former_guest(context, who, guest_token)
        if self._counted:
            await context.rates.request(who, address_of(request))
        return who


Anyone = Annotated[Identity, Depends(Requires())]
Shopper = Annotated[Identity, Depends(Requires("shopper"))]
"""Guests too."""


def staff(permission: str | None = None, *, sellers: bool = True) -> Any:
    return Depends(Requires("staff", permission, sellers=sellers))


def check_page(request: Request, shop: str) -> None:
    """One shop's page may not act for another shop."""
    request.state.shop = shop
    settings = context_of(request).settings
    check_origin(request.headers, settings.origins + settings.access(shop).origins)


def address_of(request: Request) -> str:
    """A keyed digest of the caller's network address."""
    return context_of(request).rates.address(request.client.host if request.client else "")


async def own_or_new(context: Context, who: Identity, conversation: str) -> Conversation | None:
    """None for a conversation that has not begun. Refuses someone else's."""
    head = await Conversations(context.runtime.store, who.shop).get(conversation)
    if head and not may_use(who.actor, head):
        raise not_found("conversation")
    return head


async def own(context: Context, who: Identity, conversation: str) -> Conversation:
    if head := await own_or_new(context, who, conversation):
        return head
    raise not_found("conversation")


async def _with_former_guest(context: Context, who: Identity, guest_token: str) -> Identity:
    """Holding a guest's token is the proof of having been that guest."""
    try:
        guest = await context.verifier.verify(guest_token)
    except Refusal as refusal:
        if refusal.code == "token_expired":
            return who
        raise Refusal(refusal.code, f"{GUEST_HEADER}: {refusal.message}") from None
    if guest.shop != who.shop or not guest.actor.guest:
        raise Refusal("invalid_token", f"{GUEST_HEADER} must hold a guest token of the same shop.")
    if who.actor.guest or who.actor.role != "shopper":
        return who
    return replace(who, actor=who.actor.model_copy(update={"former_guest": guest.actor.id}))
