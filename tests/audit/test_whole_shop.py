"""Every service at work: what reaches the audit, the report and the metrics."""

import asyncio
import json
import re
import subprocess
import sys
from collections import Counter

import bson
from prometheus_client import REGISTRY

from shophand.audit.records import RECORDS
from shophand.bus.embedded import JOURNAL
from shophand.identity import Actor
from shophand_approval.gauges import count_pending
from shophand_evals.standin import Call, Demo, Reply, Scripted
from tests.audit.harness import BOSS, expressions, say, stored, whole_shop
from tests.memory.harness import Split, extractions
from tests.support.waiting import eventually

ANN = Actor(id="ann")
SAID = ("trowel", "peanut", "xylophone", "hyperlink", "invented")


async def command(site, *arguments):
    where = ["--url", site.gateway.url, "--token", site.token(BOSS)]
    line = [sys.executable, "-m", "shophand_cli", "report", *arguments, *where]
    done = await asyncio.to_thread(subprocess.run, line, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def test_all_that_happens_is_audited_without_text_and_shows_in_reports_and_metrics(settings, model):
    model.driver = Demo()
    async with whole_shop(settings, model) as site:

        def entries(kind):
            return [entry for event in site.heard for entry in event.entries if entry.kind == kind]

        await say(site, ANN, "add a trowel", "t1")
        await say(site, ANN, "checkout", "t2")
        await say(site, ANN, "I am allergic to peanuts", "t3")
        await eventually(lambda: entries("memory"))
        [fact] = (await site.get("/v1/memory"))["facts"]
        await site.call("DELETE", f"/v1/memory/facts/{fact['id']}")

        await say(site, BOSS, "cut the price of the trowel by 10%", "t1", "office")
        await count_pending(site.runtime)
        assert REGISTRY.get_sample_value("shophand_pending_changes", {"status": "pending"}) == 1
        [change] = (await site.get("/v1/changes", BOSS))["changes"]
        approve = ("POST", f"/v1/changes/{change['id']}/approve", BOSS)
        await site.refusal(*approve, json={"digest": "0" * len(change["digest"])})
        assert (await site.call(*approve, json={"digest": change["digest"], "apply": True})).ok
        await eventually(lambda: len(entries("turn")) == 5)  # The last one tells the conversation.

        calls = [
            Call("search_products", {"query": '=HYPERLINK("xylophone")', "max_price": 5}),
            Call("add_to_cart", {"item": "invented"}),
            Call("invented_tool", {}),
            Call("load_skill", {"name": "gifts"}),
        ]
        model.driver = Split(agent=Scripted(Reply(*calls), "Nothing."))
        await say(site, Actor(id="g", guest=True), "a xylophone", "t1", "c2")

        async def is_idle():
            return not await site.runtime.store.across_shops(JOURNAL).count({})

        await eventually(lambda: entries("request"))
        await eventually(is_idle)
        assert len(await stored(site.runtime.store)) == len(site.heard)
        assert len(entries("model_call")) == len(model.prompts)
        assert sum("purpose" in it.details for it in entries("model_call")) == len(extractions(model)) > 0
        results = {result.id: result.name for prompt in model.prompts for result in prompt.history}
        audited = Counter(it.name.replace("unknown", "invented_tool") for it in entries("tool_call"))
        assert Counter(results.values()) <= audited
        assert [(it.outcome, it.details["after"]) for it in entries("write")] == [("ok", 1)]
        assert {it.name for it in entries("change")} >= {"pending", "applying", "applied"}
        assert [it.name for it in entries("memory")] == ["extract", "forget"]
        # An imported product's id is made of its title.
        published = re.sub(
            r'"(product|variant)":".*?"', "", "".join(it.model_dump_json() for it in site.heard)
        )
        assert [word for word in SAID if word in published.lower()] == []
        records = await site.runtime.store.of(RECORDS, "demo").find({"turn": {"$exists": True}})
        assert max(len(bson.encode(record)) for record in records) < 1500

        as_json, as_csv, shown = await asyncio.gather(
            command(site, "--json"), command(site, "searches", "--csv"), command(site)
        )
        report = json.loads(as_json)
        expected = {"conversations": 3, "turns": 6, "cart_adds": 1, "checkouts": 1, "empty_searches": 1}
        assert report["total"].items() >= (expected | {"model_calls": len(model.prompts)}).items()
        assert 0 < report["total"]["first_ms_p50"] <= report["total"]["turn_ms_p95"]
        gates = {(row["kind"], row["gate"]) for row in report["refusals"]}
        assert gates > {("tool_call", "bad_ref"), ("tool_call", "unknown_tool")}
        assert gates > {("change", "wrong_digest"), ("request", "wrong_digest")}
        assert [(it["status"], it["approved_by"]) for it in report["approvals"]] == [
            ("applied", ["staff:boss@gateway"])
        ]
        assert "gifts" in [row["skill"] for row in report["skills"] if row["belongs_in_prompt"]]
        assert [it.name for it in entries("access")] == ["read_searches"] * 3
        assert """"'=hyperlink(""xylophone"")","max_price: 5",1,""" in as_csv
        assert all(words in shown for words in ("Cache hit rate", "bad_ref", "gifts", "xylophone"))

        samples = [
            it for family in REGISTRY.collect() for it in family.samples if it.name.startswith("shophand")
        ]
        assert not {value for it in samples for value in it.labels.values()} & {"invented_tool", "ann", "c1"}
        only_elsewhere = {"shophand_consumer_lag", "shophand_message_retries_total"}  # See test_readiness.py.
        assert set(re.findall(r"shophand_\w+", " ".join(expressions()))) - only_elsewhere <= {
            it.name for it in samples
        }
        groups = set(re.findall(r'group="(\w+)"', " ".join(expressions())))
        assert groups <= {it.labels.get("group") for it in samples}
