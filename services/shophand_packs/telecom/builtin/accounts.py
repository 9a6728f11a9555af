"""A customer's lines, what they would pay, and moving a line to another plan."""

from shophand.backend.changes import Approved, Line, Preview, Written
from shophand.backend.contract import Caller, Nothing
from shophand.changes.staleness import stale_lines
from shophand.clock import now
from shophand.errors import Refusal
from shophand.packs import Forgetting
from shophand.store import Store
from shophand_adapters.builtin.office.applying import RECEIPTS, once_within
from shophand_adapters.builtin.parts import Part
from shophand_adapters.calls import settings_of
from shophand_packs.telecom.builtin.tariff import LINES, TARIFFS, Tariff, average, read_tariff
from shophand_packs.telecom.contract import (
    Account,
    BillQuery,
    Bills,
    ChangePlan,
    PhoneLine,
    PlanChanges,
    Plans,
    Telecom,
    Usage,
)


async def _own_lines(store: Store, caller: Caller, tariff: Tariff) -> list[PhoneLine]:
    found = await store.of(LINES, caller.shop).find(
        {"person": caller.actor.person}, sort=[("_id", 1)], limit=50
    )
    return [PhoneLine.model_validate(it | {"plan": tariff.plan(it["plan"])}) for it in found]


async def _bills(store: Store, caller: Caller, query: BillQuery) -> Bills:
    tariff, line = await read_tariff(store, caller.shop), None
    if query.line:
        line = next((it for it in await _own_lines(store, caller, tariff) if it.id == query.line), None)
        if line is None:
            raise Refusal("not_found", "This person has no such line. Look at their account again.")
    stated = query.model_dump(include={"data_gb", "minutes"}, exclude_none=True)
    usage = Usage.model_validate(average(line.months if line else []).model_dump() | stated)
    wanted = [tariff.plan(it) for it in query.plans] or tariff.on_sale()
    plans = {plan.id: plan for plan in ([line.plan, *wanted] if line else wanted)}
    bills = [tariff.bill(plan, usage) for plan in plans.values()]
    today = now().astimezone(settings_of(caller).timezone).date()
    for bill in bills:
        bill.switch_fee = tariff.switch_fee(line, bill.plan, today) if line else None
    return Bills(line=line, usage=usage, bills=bills, disclosures=tariff.disclosures)


class BuiltinTelecom(Telecom):
    def __init__(self, store: Store, _options: object) -> None:
        self._store = store

    async def plans(self, caller: Caller, request: Nothing) -> Plans:
        return Plans(plans=(await read_tariff(self._store, caller.shop)).on_sale())

    async def account(self, caller: Caller, request: Nothing) -> Account:
        if lines := await _own_lines(self._store, caller, await read_tariff(self._store, caller.shop)):
            return Account(lines=lines)
        raise Refusal(
            "no_account", "This person has no line with us. Offer to compare plans for their usage."
        )

    async def bills(self, caller: Caller, request: BillQuery) -> Bills:
        return await _bills(self._store, caller, request)


async def _preview(store: Store, caller: Caller, request: ChangePlan) -> Preview:
    # With no usage, a bill is what the plan costs every month whatever is used.
    found = await _bills(
        store, caller, BillQuery(line=request.line, plans=[request.plan], data_gb=0, minutes=0)
    )
    old, new = found.bills[0], found.bills[-1]
    if old is new:
        raise Refusal("no_change", "The line is on that plan already. Tell them so.")
    if not new.plan.on_sale:
        raise Refusal("not_on_sale", "That plan is no longer sold. Offer one that is.")
    if request.disclosed != found.disclosed:
        raise Refusal("terms_changed", "The fee disclosures have changed. Show the comparison again first.")
    assert found.line
    label = f"{found.line.label} ({found.line.number})"
    target = f"line:{request.line}"
    lines = [
        Line(
            target=target,
            field="plan",
            label=label,
            before=old.plan.name,
            after=new.plan.name,
            charge=new.switch_fee,
        ),
        # As text: an amount here would be counted as money taken now.
        Line(target=target, field="monthly bill", label=label, before=str(old.total), after=str(new.total)),
    ]
    note = "The monthly bill includes fees and tax, and no use beyond the allowance."
    note += f" A downgrade fee of {new.switch_fee} is charged once." if new.switch_fee else ""
    return Preview(title=f"Move to {new.plan.name}", lines=lines, note=note, idempotent=True)


class BuiltinPlanChanges(PlanChanges):
    def __init__(self, store: Store, _options: object) -> None:
        self._store = store

    async def preview(self, caller: Caller, request: ChangePlan) -> Preview:
        return await _preview(self._store, caller, request)

    async def apply(self, caller: Caller, approved: Approved[ChangePlan]) -> Written:
        async def write(within: Store) -> Written:
            request = approved.request
            if stale := stale_lines(approved.lines, (await _preview(within, caller, request)).lines):
                raise Refusal("stale", stale[0].message)
            own = {"person": caller.actor.person, "id": request.line}
            await within.of(LINES, caller.shop).update_one(own, {"$set": {"plan": request.plan}})
            return Written()

        return await once_within(self._store, caller, write)


async def _forget(store: Store, shop: str, person: str) -> None:
    await store.of(LINES, shop).delete({"person": person})


ACCOUNTS = Part(Telecom, BuiltinTelecom, tables=[TARIFFS, LINES])
PLAN_CHANGES = Part(PlanChanges, BuiltinPlanChanges, tables=[RECEIPTS])
FORGETTING = Forgetting(_forget)
