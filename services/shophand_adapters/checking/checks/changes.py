"""Staff changes. One that is written is as small as can be, and is taken back whatever the check finds."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from shophand.backend.changes import Line, Preview, Value, Written
from shophand.backend.contract import operation_of
from shophand.backend.staff_changes import (
    CampaignChanges,
    EditListings,
    ListingChanges,
    ListingEdit,
    MoveStock,
    NewPrice,
    PriceChanges,
    PromotionChanges,
    PromotionTerms,
    SetCampaign,
    SetPrices,
    SetPromotion,
    StockChanges,
    StockMove,
    VariantItem,
)
from shophand.changes.kind import Kind
from shophand.changes.kinds.staff import CAMPAIGN, LISTING, PRICE, PROMOTION, STOCK
from shophand.changes.staleness import stale_lines
from shophand.changes.wording import spell
from shophand.clock import new_id, now
from shophand.money import Money
from shophand_adapters.checking.check import Failed, Skipped, check, expect
from shophand_adapters.checking.probe import STAFF, UNKNOWN_ID, Probe, Refused

_NAME = "Shophand check"


@dataclass(frozen=True)
class _Trial:
    """A change, of which one field is watched."""

    probe: Probe
    kind: Kind[Any]
    request: BaseModel
    target: str
    field: str

    async def preview(self) -> Preview:
        return await self.probe.call(self.kind.preview, self.request, STAFF)

    def line(self, preview: Preview) -> Line:
        for line in preview.lines:
            if (line.target, line.field) == (self.target, self.field):
                return line
        raise Failed(f"The preview has no line with target {self.target} and field {self.field}.")

    async def current(self) -> Value:
        return self.line(await self.preview()).before

    async def steady_line(self) -> Line:
        first, second = await self.preview(), await self.preview()
        if stale := stale_lines(first.lines, second.lines):
            raise Failed(
                f"A second preview differs: {stale[0].message}",
                "A preview must write nothing, and hold no clock or random value in `before` or `after`.",
            )
        return self.line(first)

    async def write(self, preview: Preview, key: str | None = None) -> Written:
        fields = {"change": f"check-{new_id()}" if key is None else key, "request": self.request}
        approved: Any = operation_of(self.kind.apply).input.model_validate(fields | {"lines": preview.lines})
        return await self.probe.call(self.kind.apply, approved, STAFF, key=key)

    async def apply(self, preview: Preview | None = None, key: str | None = None) -> None:
        for refused in (await self.write(preview or await self.preview(), key)).refused:
            raise Failed(f"It refused its own preview with {refused.code}: {refused.message[:300]}")

    async def must_read(self, value: Value, when: str) -> None:
        held = await self.current()
        expect(held == value, f"{when}, {self.field} of {self.target} is {spell(held)}, not {spell(value)}.")


async def _item(probe: Probe) -> VariantItem:
    """A variant with a stock figure, if there is one."""
    product, variant = min(await probe.on_sale(), key=lambda found: found[1].stock is None)
    return VariantItem(product_id=product.id, variant_id=variant.id)


def _price(probe: Probe, item: VariantItem, price: Value) -> _Trial:
    request = SetPrices(items=[NewPrice.model_validate(dict(item, price=price))])
    return _Trial(probe, PRICE, request, item.target, "price")


def _stock(probe: Probe, item: VariantItem, add: int) -> _Trial:
    return _Trial(probe, STOCK, MoveStock(items=[StockMove(**dict(item), add=add)]), item.target, "stock")


def _title(probe: Probe, item: VariantItem, title: Value) -> _Trial:
    edit = ListingEdit(product_id=item.product_id, field="title", value=str(title))
    return _Trial(probe, LISTING, EditListings(items=[edit]), edit.target, "title")


def _promotion(probe: Probe, item: VariantItem) -> _Trial:
    starts = now().replace(microsecond=0) + timedelta(days=30)
    ends = starts + timedelta(days=1)
    terms = PromotionTerms(name=_NAME, percent_off=Decimal(1), starts=starts, ends=ends, items=[item])
    request = SetPromotion(terms=terms)
    return _Trial(probe, PROMOTION, request, f"promotion:{request.promotion_id}", "terms")


async def _list_price(probe: Probe, item: VariantItem) -> Money:
    price = await _price(probe, item, (await probe.on_sale())[0][1].price + await _unit(probe)).current()
    if not isinstance(price, Money):
        raise Failed(f"The line's before is {spell(price)}, which is not an amount with its currency.")
    return price


async def _unit(probe: Probe) -> Money:
    return Money.of(1, (await probe.on_sale())[0][1].price.currency)


async def _stock_level(trial: _Trial) -> int:
    try:
        level = await trial.current()
    except Refused as refused:
        if refused.code == "no_stock_figure":
            raise Skipped("It needs a product with a stock figure. Name one with --query.") from None
        raise
    if not isinstance(level, int):
        raise Failed(f"The line's before is {spell(level)}, which is not a whole number.")
    return level


@asynccontextmanager
async def _restoring(trial: _Trial, original: Value) -> AsyncIterator[None]:
    """`trial` sets the watched field to `original`; a count is moved by however much it is off."""
    failure: Failed | None = None
    try:
        yield
    except Failed as failed:
        failure = failed
    finally:
        try:
            await _restore(trial, original)
        except Failed as failed:
            failure = failure or failed
            failure.add_note(f"Set {trial.field} of {trial.target} back to {spell(original)} yourself.")
    if failure:
        raise failure


async def _restore(trial: _Trial, original: Value) -> None:
    if (held := await trial.current()) == original:
        return
    if isinstance(trial.request, MoveStock) and isinstance(held, int) and isinstance(original, int):
        moved = trial.request.items[0]
        trial = _stock(trial.probe, VariantItem.model_validate(dict(moved)), original - held)
    await trial.apply()
    await trial.must_read(original, "After it was taken back")


@check(PriceChanges)
async def a_price_preview_shows_before_and_after(probe: Probe) -> None:
    """Give each variant a line: target `variant:ID`, field `price`, your own price as `before`."""
    item = await _item(probe)
    price = await _list_price(probe, item)
    wanted = price + await _unit(probe)
    line = await _price(probe, item, wanted).steady_line()
    seen = f"From {price} to {wanted} is shown as {spell(line.before)} to {spell(line.after)}."
    expect((line.before, line.after) == (price, wanted), seen)


@check(PriceChanges)
async def the_price_of_an_unknown_variant_is_refused(probe: Probe) -> None:
    """Refuse with `not_found`."""
    trial = _price(probe, VariantItem(product_id=UNKNOWN_ID, variant_id=UNKNOWN_ID), await _unit(probe))
    await probe.must_refuse(trial.kind.preview, trial.request, STAFF, "for a made-up variant", "not_found")


@check(PriceChanges, writes=True)
async def an_approved_price_is_written_exactly(probe: Probe) -> None:
    """Store the amount as given: it is a decimal string in major units, so 12.99 is not 13 cents."""
    item = await _item(probe)
    price = await _list_price(probe, item)
    wanted = price + Money.from_minor(101, price.currency)
    async with _restoring(_price(probe, item, price), price):
        trial = _price(probe, item, wanted)
        await trial.apply()
        await trial.must_read(wanted, "After the write")


@check(PriceChanges, writes=True)
async def a_price_that_moved_is_not_overwritten(probe: Probe) -> None:
    """Compare the price with the line's `before` as you write, and refuse the line with `stale`."""
    item, unit = await _item(probe), await _unit(probe)
    price = await _list_price(probe, item)
    late = _price(probe, item, price + unit + unit)
    approved = await late.preview()
    async with _restoring(_price(probe, item, price), price):
        await _price(probe, item, price + unit).apply()
        with suppress(Refused):
            expect((await late.write(approved)).refused, "It reported a write whose before was out of date.")
        await late.must_read(price + unit, "After a write whose before was out of date")


@check(StockChanges)
async def a_stock_preview_shows_the_delta(probe: Probe) -> None:
    """Give each variant a line: target `variant:ID`, field `stock`, `before`, `after` and `delta`."""
    trial = _stock(probe, await _item(probe), 2)
    level, line = await _stock_level(trial), await trial.steady_line()
    seen = f"Adding 2 to {level} is shown with delta {line.delta} and after {spell(line.after)}."
    expect(line.delta == 2 and isinstance(line.before, int) and line.after == line.before + 2, seen)


@check(StockChanges)
async def a_restock_is_an_addition_that_can_be_asked_for_again(probe: Probe) -> None:
    """Add the delta atomically, store the idempotency key with it, and set `idempotent` in the preview. Without
    that, a sale during the write is overwritten, and a sale after a lost answer can make it count twice."""
    trial = _stock(probe, await _item(probe), 1)
    await _stock_level(trial)
    expect((await trial.preview()).idempotent, "The preview does not set idempotent.")


@check(StockChanges, writes=True)
async def a_restock_that_is_sent_twice_counts_once(probe: Probe) -> None:
    """Store the idempotency key with the write, and give a repeat the first answer."""
    trial, key = _stock(probe, await _item(probe), 1), f"check-{new_id()}"
    level, preview = await _stock_level(trial), await trial.preview()
    async with _restoring(trial, level):
        await trial.apply(preview, key)
        await trial.must_read(level + 1, "After adding 1")
        await trial.apply(preview, key)
        await trial.must_read(level + 1, "After the same write came again")


@check(ListingChanges)
async def a_listing_preview_shows_before_and_after(probe: Probe) -> None:
    """Give each edit a line: target `product:ID`, the field as it was named, your own text as `before`."""
    line = await _title(probe, await _item(probe), _NAME).steady_line()
    shown = isinstance(line.before, str) and line.before != line.after == _NAME
    expect(shown, f"A new title is shown as {spell(line.before)} to {spell(line.after)}.")


@check(ListingChanges, writes=True)
async def an_approved_title_is_written_as_text(probe: Probe) -> None:
    """Store the value as it is given, in UTF-8, without escaping it."""
    item, wanted = await _item(probe), f'{_NAME}: "ёлка" & co'
    trial = _title(probe, item, wanted)
    title = await trial.current()
    async with _restoring(_title(probe, item, title), title):
        await trial.apply()
        await trial.must_read(wanted, "After the write")


@check(PromotionChanges)
async def a_promotion_preview_shows_its_terms_and_sale_prices(probe: Probe) -> None:
    """Give a `terms` line for `promotion:ID`, and a `sale_price` line for each variant: limits read those."""
    item = await _item(probe)
    trial = _promotion(probe, item)
    expect((await trial.steady_line()).after, "The terms line has no after.")
    sale = await _Trial(probe, PROMOTION, trial.request, item.target, "sale_price").steady_line()
    expect(isinstance(sale.after, Money), f"The sale price is {spell(sale.after)}, which is not an amount.")


@check(PromotionChanges, writes=True)
async def a_promotion_can_be_ended_by_the_id_that_it_was_given(probe: Probe) -> None:
    """Keep the promotion under `promotion_id`, and end it when `terms` is null."""
    start = _promotion(probe, await _item(probe))
    request = start.request.model_copy(update={"terms": None})
    end = _Trial(probe, PROMOTION, request, start.target, start.field)
    try:
        await start.apply()
        preview = await end.preview()
        await end.apply(preview)
    except Failed as failed:
        failed.add_note(f"If the shop now has a promotion called {_NAME!r}, remove it yourself.")
        raise
    expect(end.line(preview).before, "After it was started, its terms read as null.")


@check(CampaignChanges)
async def a_campaign_preview_has_a_line_for_each_field(probe: Probe) -> None:
    """Give each field that is set a line with target `campaign:ID`."""
    request = SetCampaign(name=_NAME, channel="email", budget=await _unit(probe))
    line = await _Trial(probe, CAMPAIGN, request, f"campaign:{request.campaign_id}", "budget").steady_line()
    expect(line.after == request.budget, f"A budget of {request.budget} is shown as {spell(line.after)}.")
