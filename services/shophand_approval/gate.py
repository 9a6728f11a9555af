"""The gate: the only way into `applying`, whoever asks."""

from datetime import timedelta
from typing import Any

from shophand.backend.changes import Preview, is_unanswered
from shophand.changes.change import Change, Route, Status
from shophand.changes.kind import Kind, kind_named
from shophand.changes.limits import Claim
from shophand.changes.staleness import stale_lines
from shophand.changes.wording import status_text, summary
from shophand.errors import Refusal
from shophand.events.changes import ApplyRequested
from shophand.events.tools import Problem
from shophand.store import Store
from shophand_approval import policy
from shophand_approval.desk import Desk
from shophand_approval.records import Overtaken
from shophand_approval.reservations import Locks

_BUSY = Problem(code="busy", message="It is applied as soon as another change to the same field is settled.")
_AWAY = Problem(code="unavailable", message="It is applied as soon as the shop's system answers.")
_PAUSED = Problem(code="switched_off", message="It is applied as soon as the shop allows writes again.")
ALTERED = Problem(code="altered", message="Its record is not what was staged.")


async def apply(desk: Desk, event: ApplyRequested) -> Change:
    change = await desk.ledger.get(event.shop, event.actor, event.change)
    change = await Gate(desk, change, report=event.conversation != change.conversation).open()
    if change.status == "pending":
        raise Refusal("not_approved", f"{status_text(change)} Nothing said in a conversation approves it.")
    return change


class Gate:
    """One change's passage. It may raise `Overtaken`: then read the change again, and make a new one."""

    def __init__(self, desk: Desk, change: Change, *, report: bool = True) -> None:
        self._desk = desk
        self._change = change
        self._report = report
        self._rules = desk.settings.rules_of(change.shop)

    async def open(self) -> Change:
        """Let it through if it is approved, due, unexpired, unaltered, current and within every limit."""
        change = await self._desk.expire_if_due(self._change, report=self._report)
        if change.status not in ("approved", "scheduled"):
            return change
        if change.status == "scheduled" and change.apply_at and change.apply_at > self._desk.now():
            return change
        if change.current_digest() != change.digest:
            return await self._move("failed", problem=ALTERED)
        try:
            kind = kind_named(change.kind)
            policy.check_allowed(kind, self._rules)
        except Refusal as refusal:
            return await self._move("rejected", problem=_problem(refusal))
        try:
            self._desk.switches.of(change.shop).check_writes()
        except Refusal:
            return await self._wait(_PAUSED)
        return await self._check_current(kind)

    async def _check_current(self, kind: Kind[Any]) -> Change:
        desk, change = self._desk, self._change
        holders = await Locks(desk.store, change).last_holders(kind.locks(change.lines))
        if holders is None:
            return await self._wait(_BUSY)
        request = kind.request.model_validate(change.request)
        try:
            fresh = await desk.preview(change.shop, change.asker, change.id, kind, request)
        except Refusal as refusal:
            if is_unanswered(refusal):
                return await self._wait(_AWAY)
            return await self._stale(kind, holders, problem=_problem(refusal))
        if stale := stale_lines(change.lines, fresh.lines):
            return await self._stale(kind, holders, problem=summary(stale), results=stale)
        try:
            return await self._enter(kind, fresh, holders)
        except Refusal as refusal:
            return await self._move("failed", problem=_problem(refusal))

    async def _enter(self, kind: Kind[Any], fresh: Preview, holders: dict[str, str]) -> Change:
        """Raises `Refusal` for a limit."""
        desk, change = self._desk, self._change
        claims = policy.claims_of(kind, self._rules, fresh.lines, change.customer)
        bounds = await self._automatic_bounds(fresh)
        # Policy as it is now counts, and so does what the change would move now.
        _, exposure = policy.money_moved(fresh.lines)
        needs = policy.needs_of(kind, self._rules, change.asker, exposure, automatic=bounds is not None)
        if not change.model_copy(update={"needs": needs}).has_approvals:
            return await self._move("pending", needs=needs, problem=None)

        async def reserve(store: Store) -> None:
            await self._check_undisturbed(store, kind, holders)
            counters = desk.counters(store, change.shop)
            if bounds and not await counters.allow(change, bounds):
                raise Overtaken
            await counters.reserve(change, [*claims, *(bounds or ())])
            await Locks(store, change).take(kind.locks(change.lines))

        adapter = desk.routes[change.shop][kind.capability]
        route = Route(adapter=adapter, batch=fresh.batch if kind.narrow else change.line_count)
        return await self._move("applying", along_with=reserve, route=route, needs=needs, problem=None)

    async def _automatic_bounds(self, fresh: Preview) -> list[Claim] | None:
        """None unless policy still stands in for a person."""
        change = self._change
        if not change.needs.automatic or change.staff_approvers:
            return None
        bounds = policy.automatic_claims(change, self._rules, fresh.lines)
        counters = self._desk.counters(self._desk.store, change.shop)
        return bounds if bounds is not None and await counters.allow(change, bounds) else None

    async def _stale(self, kind: Kind[Any], holders: dict[str, str], **fields: Any) -> Change:
        await self._check_undisturbed(self._desk.store, kind, holders)
        return await self._move("stale", **fields)

    async def _check_undisturbed(self, store: Store, kind: Kind[Any], holders: dict[str, str]) -> None:
        """The preview counts only if no other change has held one of these fields since before it was taken."""
        if await Locks(store, self._change).last_holders(kind.locks(self._change.lines)) != holders:
            raise Overtaken

    async def _wait(self, problem: Problem) -> Change:
        change, now = self._change, self._desk.now()
        if change.problem != problem:
            change = await self._move("approved", apply_at=change.apply_at or now, problem=problem)
        await self._desk.records.look_again(change, now + timedelta(seconds=self._desk.settings.sweep_every))
        return change

    async def _move(self, status: Status, **fields: Any) -> Change:
        return await self._desk.records.move(self._change, status, report=self._report, **fields)


def _problem(refusal: Refusal) -> Problem:
    return Problem(code=refusal.code, message=refusal.message)
