"""The plan mix, and changes to prices and fees."""

from shophand.backend.changes import Approved, Facts, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.errors import Refusal
from shophand.store import Store
from shophand_adapters.builtin.office.applying import RECEIPTS, once_within, require_unmoved
from shophand_adapters.builtin.parts import Part
from shophand_packs.repricing import SetAmounts, require_own_staff
from shophand_packs.telecom.builtin.tariff import LINES, TARIFFS, read_tariff
from shophand_packs.telecom.contract import Priced, PriceList, Tariffs


async def _price_list(store: Store, shop: str) -> PriceList:
    tariff = await read_tariff(store, shop)
    # Counting in the index, plan by plan, is ten times quicker than `$group`.
    count = store.of(LINES, shop).count
    lines = {it.id: await count({"plan": it.id}) for it in tariff.plans}
    every = sum(lines.values())
    return PriceList(
        plans=[
            Priced(target=f"plans:{it.id}", name=it.name, price=it.price, lines=lines[it.id])
            for it in tariff.plans
        ],
        fees=[
            Priced(target=f"fees:{it.id}", name=it.name, price=it.price, lines=every, regulated=it.regulated)
            for it in tariff.fees
        ],
    )


def _named(listed: PriceList, request: SetAmounts) -> list[Priced]:
    known = {it.target: it for it in (*listed.plans, *listed.fees)}
    for item in request.items:
        if item.target not in known:
            raise Refusal("not_found", "There is no such plan or fee. Look at the plan mix again.")
        if item.amount.currency != known[item.target].price.currency:
            raise Refusal("invalid_input", f"amount: prices are in {known[item.target].price.currency}")
    return [known[item.target] for item in request.items]


class BuiltinTariffs(Tariffs):
    def __init__(self, store: Store, _options: object) -> None:
        self._store = store

    async def mix(self, caller: Caller, request: Nothing) -> PriceList:
        require_own_staff(caller, "sales", "prices")
        return await _price_list(self._store, caller.shop)

    async def preview(self, caller: Caller, request: SetAmounts) -> Preview:
        require_own_staff(caller, "prices")
        listed = await _price_list(self._store, caller.shop)
        named = _named(listed, request)
        lines = [
            Line(
                target=it.target,
                field="price",
                label=f"{it.name} (lines: {it.lines:,})",
                before=it.price,
                after=item.amount,
                facts=Facts(units=it.lines, protected=it.regulated),
            )
            for it, item in zip(named, request.items, strict=True)
        ]
        # Every line pays every fee, so a line is counted once however many of its prices move.
        affected = min(sum(it.lines for it in named), sum(it.lines for it in listed.plans))
        title = f"New monthly prices. Lines affected: {affected:,}"
        return Preview(
            title=title, lines=lines, note="The impact is for one month, before tax.", idempotent=True
        )

    async def apply(self, caller: Caller, approved: Approved[SetAmounts]) -> Written:
        async def write(within: Store) -> Written:
            lines, request = {it.target: it for it in approved.lines}, approved.request
            named = _named(await _price_list(within, caller.shop), request)
            for priced, item in zip(named, request.items, strict=True):
                if priced.regulated:
                    raise Refusal("protected", f"{priced.name} is regulated, and cannot be changed here.")
                require_unmoved(lines[priced.target], priced.price)
                group, _, key = priced.target.partition(":")
                price = {"$set": {f"{group}.$.price": item.amount.model_dump(mode="json")}}
                await within.of(TARIFFS, caller.shop).update_one(
                    {"_id": caller.shop, f"{group}.id": key}, price
                )
            return Written()

        return await once_within(self._store, caller, write)


PART = Part(Tariffs, BuiltinTariffs, tables=[RECEIPTS])
