"""Any run of staging, decisions, applies, undos, faults, sales and time keeps the ledger's promises."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from decimal import Decimal
from itertools import count, pairwise

from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from shophand.changes.change import MOVES
from shophand.changes.ledger import CHANGES
from shophand.errors import Refusal
from shophand_approval.reservations import LOCKS
from tests.approval.office import KEY, open_office, prices, restock, staff
from tests.approval.shop import lose_connection
from tests.support.waiting import eventually

WINDOW_HOURS, MOST_UNITS = 48, 100
APPROVER, CLERK = staff("lee", "approve"), staff("kim", "prices", "stock")
STEPS = st.lists(st.sampled_from([-15.0, 60, -8.0, 35, 15.0, -45, -20.0]), min_size=1, max_size=3)
# Counted back from the newest. A bundle would make what is drawn depend on who wins a race.
WHICH = st.integers(0, 5)
HOW = st.tuples(
    st.sampled_from(["apply", "leave", "apply", "approve"]),
    st.booleans(),
    st.sampled_from([None, "before_write", "after_write", "before_preview"]),
)


class Ledgers(RuleBasedStateMachine):
    runs = count()
    applied = 0

    def __init__(self, run, office):
        super().__init__()
        self.run, self.office, self.shop = run, office, office.shop
        self.variant = f"v{next(self.runs)}"
        self.target = f"variant:{self.variant}"
        self.hour, self.sold = 0, 0
        self.staged, self.approved, self.rejected, self.written = {}, set(), set(), {}
        self.born = {}
        self.shop.hooks.clear()
        office.events.clear()
        run(self.shop.put(self.target, price="100.00", stock=1000))

    def attempt(self, asking):
        with suppress(Refusal):
            return self.run(asking)

    def pick(self, *chosen):
        staged = list(self.staged.values())
        return [staged[-1 - which % len(staged)] for which in chosen if staged]

    def request(self, step):
        """Percents are floats, and units are whole numbers."""
        if isinstance(step, int):
            return restock(**{self.variant: step})
        price = Decimal(self.run(self.shop.get(self.target, "price"))) * (100 + Decimal(step)) / 100
        return prices(**{self.variant: round(price, 2)})

    def stage(self, askings, how):
        staged = [change for change in map(self.attempt, askings) if change]
        for change in staged:
            self.staged[change.id] = change
            self.born.setdefault(change.id, self.hour)
        self.approve(staged, how)

    @initialize(steps=STEPS, how=HOW)
    def begin(self, steps, how):
        self.stage_some(steps, how)

    @rule(steps=STEPS, how=HOW)
    def stage_some(self, steps, how):
        self.stage([self.office.stage(self.request(step), by=CLERK) for step in steps], how)

    @rule(which=WHICH, how=HOW)
    def undo(self, which, how):
        self.stage([self.office.undo(change, CLERK) for change in self.pick(which, which)], how)

    @rule(chosen=st.lists(WHICH, min_size=1, max_size=3), how=HOW)
    def approve_at_once(self, chosen, how):
        self.approve(self.pick(*chosen), how)

    def approve(self, chosen, how):
        extent, self.shop.idempotent, fault = how
        if extent != "leave":
            self.shop.hooks = {fault: [lose_connection]}
            self.approved |= {change.id for change in chosen}
            self.together(self.office.decide(c, by=APPROVER, apply=extent == "apply") for c in chosen)
            self.the_promises_hold()
            self.run(self.office.later(seconds=61))

    @rule(chosen=st.lists(WHICH, min_size=1, max_size=3))
    def apply_at_once(self, chosen):
        self.together(self.office.apply(change, CLERK) for change in self.pick(*chosen))

    @rule(which=WHICH, forgery=st.sampled_from([{"key": KEY[::-1]}, {"digest": "0"}, {"by": CLERK}]))
    def forge(self, which, forgery):
        for change in self.pick(which):
            assert self.attempt(self.office.decide(change, apply=True, **forgery)) is None

    @rule(which=WHICH)
    def reject(self, which):
        for change in self.pick(which):
            if self.attempt(self.office.decide(change, "reject", by=APPROVER)):
                self.rejected.add(change.id)

    @rule()
    def sell_one(self):
        self.sold += 1
        self.run(self.shop.put(self.target, stock=self.run(self.shop.get(self.target, "stock")) - 1))

    @rule(hours=st.sampled_from([1, 13, 49]))
    def let_time_pass(self, hours):
        self.hour += hours
        self.run(self.office.later(hours=hours))

    def together(self, askings):
        async def all_of_them():
            for answer in await asyncio.gather(*askings, return_exceptions=True):
                assert not isinstance(answer, Exception) or isinstance(answer, Refusal), answer

        self.run(all_of_them())

    async def at_rest(self):
        ours = {"_id": {"$in": list(self.staged)}}
        found = await self.shop.store.of(CHANGES, "demo").find(ours, projection=["status", "undoes"])
        return all(record["status"] != "applying" for record in found) and (found,)

    @invariant()
    def the_promises_hold(self):
        [records] = self.run(eventually(self.at_rest))
        for record in records:
            change, status = record["_id"], record["status"]
            effects = self.run(self.shop.effects(change)) if status != "pending" else []
            assert len(effects) == (status == "applied"), "one effect if applied, and none otherwise"
            if effects:
                assert change in self.approved - self.rejected
                assert self.written.setdefault(change, self.hour) < self.born[change] + 24, "it had expired"
        undone = [r["undoes"] for r in records if r.get("undoes") and r["status"] == "applied"]
        assert len(undone) == len(set(undone))
        self.check_moves()
        self.check_the_shop()

    def check_moves(self):
        history = defaultdict(dict)
        for event in self.office.events:
            status = history[event.change.id].setdefault(event.change.revision, event.change.status)
            assert status == event.change.status
        for revisions in history.values():
            assert all(new in MOVES[old] for (_, old), (_, new) in pairwise(sorted(revisions.items())))

    def check_the_shop(self):
        started = [e.change.id for e in self.office.events if e.change.status == "applying"]
        lines = [
            (self.written[c], self.staged[c].lines[0]) for c in dict.fromkeys(started) if c in self.written
        ]
        moves = [(hour, line.delta) for hour, line in lines if line.delta]
        assert self.run(self.shop.get(self.target, "stock")) == 1000 + sum(n for _, n in moves) - self.sold
        for last, (hour, _) in enumerate(moves, 1):
            assert abs(sum(n for at, n in moves[:last] if at > hour - WINDOW_HOURS)) <= MOST_UNITS

        priced = [(hour, line.before.amount, line.after.amount) for hour, line in lines if not line.delta]
        held = [Decimal(100), *(after for _, _, after in priced)]
        assert [before for _, before, _ in priced] == held[:-1], "no stale change was written"
        assert Decimal(self.run(self.shop.get(self.target, "price"))) == held[-1]
        for hour, _, after in priced:
            start = next(before for at, before, _ in priced if at > hour - WINDOW_HOURS)
            assert abs(after - start) <= start / 5
        assert not self.run(self.shop.store.of(LOCKS, "demo").count({"expires_at": {"$exists": False}}))

    def teardown(self):
        type(self).applied += len(self.written)
        self.run(self.shop.store.of(CHANGES, "demo").delete({}))


def test_the_ledger_keeps_its_promises_through_any_run_of_events(settings):
    limits = {"window": WINDOW_HOURS * 3600 - 1800, "restock_units": MOST_UNITS}
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        try:
            office = runner.run(stack.enter_async_context(open_office(settings, limits=limits)))
            run_state_machine_as_test(
                lambda: Ledgers(runner.run, office),
                settings=hypothesis_settings(max_examples=10, stateful_step_count=14),
            )
        finally:
            runner.run(stack.aclose())
    assert Ledgers.applied >= 10, "the runs were too tame to prove much"
