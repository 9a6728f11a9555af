import csv
import io
import statistics
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from shophand.audit.report import TABLES, ApprovalRow, Report
from shophand.audit.sheets import as_csv
from shophand.audit.tallies import percentile, tally_of
from shophand.clock import now
from shophand.identity import Actor
from shophand_cli.commands.report import Table
from tests.audit.harness import BOSS, change, load, report_of, skill, turn
from tests.gateway.harness import running


async def test_releases_stand_side_by_side_and_a_conversation_counts_once_in_the_total(store):
    sale = [("add_to_cart", "ok", {"added": 2}), ("checkout", "ok", {"handed_off": True})]
    no_sale = [
        ("set", "ok", {"added": -1}),
        ("checkout", "ok", {"handed_off": False}),
        ("add", "bad_ref", {}),
    ]
    await load(store, turn("c1", ago=1, tools=sale), turn("c2", ago=1), turn("c8", ago=7), turn(shop="other"))
    await load(store, turn("c1", release="r2", ms=4000, tools=no_sale))
    report = await report_of(store)
    old, new = report.releases
    assert (old.release, old.conversations, old.cart_adds, old.checkouts) == ("r1", 2, 1, 1)
    assert (new.release, new.conversations, new.cart_adds, new.checkouts) == ("r2", 1, 0, 0)
    assert (old.turn_ms_p50, new.turn_ms_p50, new.first_ms_p95) == pytest.approx((1000, 4000, 2000), rel=0.05)
    total = report.total
    assert (total.conversations, total.turns, total.rounds_per_turn, total.cache_hit_percent) == (2, 3, 2, 80)
    assert (total.cost, total.cost_per_conversation) == (Decimal("0.06"), Decimal("0.03"))
    assert [day.turns for day in report.days] == [0, 0, 0, 0, 0, 2, 1]
    assert report.days[0].turn_ms_p50 is report.days[0].cache_hit_percent is None
    assert [(it.release, it.kind, it.gate, it.count) for it in report.refusals] == [
        ("r2", "tool_call", "bad_ref", 1)
    ]


async def test_a_skill_is_flagged_from_a_third_of_conversations_however_often_one_reloads_it(store):
    await load(store, *(turn(f"c{n}", ago=1) for n in range(6)))
    await load(store, *(turn(c, tools=[skill("gifts")]) for c in ("c0", "c1")))
    await load(store, *(turn("c0", tools=[skill("returns")]) for _ in range(4)))
    rows = [(it.skill, it.loads, it.percent, it.belongs_in_prompt) for it in (await report_of(store)).skills]
    assert rows == [("gifts", 2, 33.3, True), ("returns", 4, 16.7, False)]


@hypothesis(max_examples=25)
@given(st.lists(st.integers(20, 600_000), min_size=1, max_size=20))
def test_a_percentile_is_within_five_percent(timings):
    counts = sum((tally_of(turn(ms=ms)).counts for ms in timings), Counter())
    assert (
        abs(percentile(counts, "turn_ms", 0.5) - (true := statistics.median_low(timings)))
        <= true * 0.05 + 0.5
    )


@hypothesis(max_examples=50)
@given(st.text("=+-@＝ \t\r\n\u200b\x00\"';,a1", max_size=8))
@example("a;=1+1")
@example("\u200b =HYPERLINK(A1)")
def test_no_text_in_an_export_can_start_a_formula_and_figures_stay_figures(text):
    texts = dict.fromkeys(("change", "kind", "status", "asked_by", "closed_by", "currency"), text)
    row = ApprovalRow(at=now(), approved_by=[text, text], impact=Decimal("-8.90"), **texts)
    exported = as_csv(Report.model_construct(approvals=[row]), "approvals").removeprefix("\ufeff")
    [cells] = csv.DictReader(io.StringIO(exported))
    assert cells.pop("impact") == "-8.90"
    assert not any(cell.lstrip(" \u200b\x00").startswith(tuple("=+-@＝\t\r")) for cell in cells.values())
    assert ";" not in exported and len(exported.splitlines()) == 2


def test_the_command_offers_every_table():
    assert list(Table) == list(TABLES)


async def test_each_decided_change_is_listed_once_and_only_to_those_who_may_know(settings):
    yes = {"approvers": "staff:boss@gateway", "impact": "-8.90", "currency": "USD"}
    async with running(settings) as site:
        await load(
            site.runtime.store,
            change("a", "pending", 0),
            change("a", "applying", 1, **yes),
            change("a", "applied", 2, **yes),
            change("b", "applied", 2, automatic=True),
            change("c", "rejected", 1, closed_by="staff:boss"),
            change("d", "expired", 1, automatic=True),
        )
        report = await site.get("/v1/reports", BOSS)
        assert sorted(
            (it["change"], it["status"], it["approved_by"], it["closed_by"]) for it in report["approvals"]
        ) == [
            ("a", "applied", ["staff:boss@gateway"], ""),
            ("b", "applied", ["policy"], ""),
            ("c", "rejected", [], "staff:boss"),
        ]
        assert (report["cut_short"], report["searches"]) == ([], [])
        assert (await site.get("/v1/reports?limit=2", BOSS))["cut_short"] == ["approvals"]
        assert (await site.get("/v1/reports?until=2020-01-01", BOSS))["approvals"] == []
        export = await site.call("GET", "/v1/reports/approvals.csv?limit=2", BOSS)
        assert (export.headers["Shophand-Cut-Short"], len((await export.text()).splitlines())) == ("true", 3)

        analyst = Actor(id="al", role="staff", permissions=("reports",))
        assert (await site.get("/v1/reports", analyst))["searches"] is None
        assert (await site.refusal("GET", "/v1/reports/searches.csv", analyst))[0] == 403
        assert (await site.refusal("GET", "/v1/reports", BOSS.model_copy(update={"seller": "s1"})))[0] == 403
        for field, path in [("days", "?days=367"), ("until", "?until=0001-01-01"), ("table", "/nothing.csv")]:
            status, _, message = await site.refusal("GET", f"/v1/reports{path}", BOSS)
            assert (status, message.partition(":")[0]) == (422, field)
