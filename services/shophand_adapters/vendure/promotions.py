"""Listing, starting and ending promotions."""

from collections.abc import Sequence
from typing import Any

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.backend.permissions import reaches, require
from shophand.backend.promotions import Offer, Offers, Promotion, PromotionList, Promotions
from shophand.backend.staff_changes import PromotionChanges, PromotionTerms, SetPromotion
from shophand.clock import now
from shophand.errors import Refusal
from shophand_adapters.calls import settings_of
from shophand_adapters.vendure.client import FAULT, Client
from shophand_adapters.vendure.deals import (
    BY_VARIANT,
    HAS_VARIANT,
    MARK,
    THEIRS,
    Deal,
    Rule,
    caveats,
    go_by_facets,
    lowest,
    read_deals,
    unfinished_deals,
)
from shophand_adapters.vendure.variants import Found, by_id, described, named, plausible

_EXAMPLES = 4
_CREATE = f"mutation($input: CreatePromotionInput!) {{ done: createPromotion(input: $input) {{ {FAULT} }} }}"
_UPDATE = f"mutation($input: UpdatePromotionInput!) {{ done: updatePromotion(input: $input) {{ {FAULT} }} }}"


class VendurePromotions(Promotions):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def current(self, caller: Caller, _: Nothing) -> Offers:
        public = [deal for deal in await self._plain() if deal.code is None and deal.starts <= now()]
        on_sale = [it for it in await _variants_of(self._client, public) if it.on_sale]
        offers = [Offer(**_offer(deal, on_sale)) for deal in public]
        return Offers(offers=[offer for offer in offers if offer.product_count])

    async def planned(self, caller: Caller, _: Nothing) -> PromotionList:
        require(caller.actor, "promotions")
        deals = await self._plain() if reaches(caller.actor, None) else []
        variants = await _variants_of(self._client, deals)
        return PromotionList(
            promotions=[
                Promotion(**_offer(deal, variants), id=deal.id, starts=deal.starts, code=deal.code)
                for deal in sorted(deals, key=lambda deal: deal.starts)
            ]
        )

    async def _plain(self) -> list[Deal]:
        return [deal for deal in await unfinished_deals(self._client) if deal.is_plain]


async def _variants_of(client: Client, plain: Sequence[Deal]) -> list[Found]:
    ids = sorted({id for deal in plain for id in deal.actions[0].ids})
    return list((await by_id(client, await client.channel(), ids)).values())


def _offer(deal: Deal, variants: Sequence[Found]) -> dict[str, Any]:
    titles = {it.product["id"]: it.product["name"] for it in variants if it.id in deal.actions[0].ids}
    return {
        "name": deal.name,
        "percent_off": deal.actions[0].discount,
        "ends": deal.ends,
        "products": dict(list(titles.items())[:_EXAMPLES]),
        "product_count": len(titles),
    }


class VendurePromotionChanges(PromotionChanges):
    def __init__(self, client: Client) -> None:
        self._client = client

    async def preview(self, caller: Caller, request: SetPromotion) -> Preview:
        require(caller.actor, "promotions")
        deals, channel = await unfinished_deals(self._client), await self._client.channel()
        facets = go_by_facets(deals)
        if request.terms:
            deal = _new_deal(request.promotion_id, request.terms, deals)
            if request.promotion_id.startswith(THEIRS) or await self._copies(request.promotion_id):
                raise Refusal("invalid_input", "promotion_id: it is in use. End that promotion first")
            variants = await named(self._client, caller.actor, request.terms.items, facets=facets)
            then = [*deals, deal]
        else:
            ending = [it for it in deals if it.id == request.promotion_id and it.is_plain]
            if not (ending and reaches(caller.actor, None)):
                raise _no_such_promotion()
            deal = ending[0]
            keys = [it.key for it in await _variants_of(self._client, [deal])]
            variants = await described(self._client, channel, keys, facets=facets)
            then = [it for it in deals if it not in ending]

        terms = Line(target=f"promotion:{deal.id}", field="terms", label=deal.name)
        setattr(terms, "after" if request.terms else "before", _in_words(caller, deal))
        start = max(deal.starts, now())
        prices = [
            Line(
                target=f"variant:{it.id}",
                field="sale_price",
                label=it.label,
                before=lowest(it.price, it, deals, start, deal.ends),
                after=lowest(it.price, it, then, start, deal.ends),
                facts=Facts(list_price=it.price, units=it.stock and max(it.stock, 0)),
            )
            for it in variants
        ]
        return Preview(
            title=f"{'Start' if request.terms else 'End'} the promotion {deal.name}",
            lines=[terms, *prices],
            note=caveats(channel.lists_with_tax, deals),
            idempotent=True,
        )

    async def apply(self, caller: Caller, approved: Approved[SetPromotion]) -> Written:
        """Vendure takes no idempotency key, so a repeat goes by what the first try left there."""
        require(caller.actor, "promotions")
        request = approved.request
        copies = await self._copies(request.promotion_id)
        if not reaches(caller.actor, None) or not (copies or request.terms):
            raise _no_such_promotion()
        if request.terms is None:
            for copy in copies:
                if copy.ends > now():
                    await self._write(_UPDATE, id=copy.vendure_id, endsAt=now())
            return Written()
        if not copies:
            await self._create(request.promotion_id, request.terms)
            copies = await self._copies(request.promotion_id)
        # It is created switched off. A slow first try may leave a second copy, which then never runs.
        if not any(copy.enabled for copy in copies):
            await self._write(_UPDATE, id=copies[0].vendure_id, enabled=True)
        return Written()

    async def _copies(self, promotion_id: str) -> list[Deal]:
        if not promotion_id.startswith(THEIRS):
            return await read_deals(self._client, {"description": {"eq": MARK + promotion_id}})
        ids = plausible([promotion_id.removeprefix(THEIRS)])
        return await read_deals(self._client, {"id": {"in": ids}}) if ids else []

    async def _create(self, promotion_id: str, terms: PromotionTerms) -> None:
        deal = _new_deal(promotion_id, terms, await unfinished_deals(self._client))
        language = (await self._client.channel()).language
        await self._write(
            _CREATE,
            enabled=False,
            startsAt=deal.starts,
            endsAt=deal.ends,
            couponCode=deal.code,
            usageLimit=deal.max_uses,
            conditions=[it.as_input() for it in deal.conditions],
            actions=[it.as_input() for it in deal.actions],
            translations=[{"languageCode": language, "name": deal.name, "description": MARK + deal.id}],
        )

    async def _write(self, mutation: str, **fields: object) -> None:
        if fault := (await self._client.admin(mutation, input=fields))["done"]:
            raise Refusal("refused", f"Vendure refused the promotion: {fault['message'][:200]}")


def _no_such_promotion() -> Refusal:
    return Refusal("not_found", "Vendure has no such promotion running or planned.")


def _new_deal(promotion_id: str, terms: PromotionTerms, others: Sequence[Deal]) -> Deal:
    if terms.ends <= now():
        raise Refusal("invalid_input", "ends: it is in the past")
    code = terms.code and terms.code.upper()
    if code and any(other.has_code(code) for other in others):
        raise Refusal("code_taken", f"code: {code} belongs to another promotion that is running or planned.")
    variants = [item.variant_id for item in terms.items]
    action = Rule.over(BY_VARIANT, variants, discount=f"{terms.percent_off:f}")
    condition = Rule.over(HAS_VARIANT, variants, minimum="1")
    uses = terms.max_uses if code else None
    return Deal(promotion_id, terms.name, terms.starts, terms.ends, code, [action], [condition], uses)


def _in_words(caller: Caller, deal: Deal) -> str:
    zone = settings_of(caller).timezone
    dates = {"from": deal.starts, "until": deal.ends}
    when = " ".join(f"{word} {at.astimezone(zone):%Y-%m-%d %H:%M}" for word, at in dates.items())
    who = f"with the code {deal.code}" if deal.code else "for everyone"
    who += f", in at most {deal.max_uses:,} orders" if deal.max_uses else ""
    return f"{deal.actions[0].discount.normalize():f}% off {who}, {when} ({zone})"
