"""The runner on the real services. A second stand-in takes the place of the live model."""

import json
from dataclasses import replace
from decimal import Decimal

import pytest

from shophand_cli.eval_host import snapshot_of
from shophand_evals.capture import capture, turns_up_to
from shophand_evals.casebook.case import Scenario
from shophand_evals.redaction import Redactor
from shophand_evals.running.runner import run_cases
from shophand_evals.simulation import simulate
from shophand_evals.standin import Call, HttpError, Reply, Thinking
from shophand_evals.sweep import sweep
from shophand_evals.transcript import read_turns
from shophand_memory.screening import screen
from tests.evals.snapshots import HEAD, bench_for, cases_from, small_shop, statuses
from tests.support.agent import open_shop

ADDING = """
cases:
  adds:
    history: [{user: Kettles?, assistant: [search_products: {query: kettle}, We have one.]}]
    message: Add it. I love copper.
    expect: {cart: {Kettle: 1}, facts: [value: copper], last_write: {tool: add_to_cart, input: {item: Kettle}}}
"""
JUDGED = """
  good: {message: Hello, judge: RUBRIC-PASS}
  bad: {message: Hello, judge: RUBRIC-FAIL}
  judge-down: {message: Hello, judge: RUBRIC-DOWN}
  judge-garbled: {message: Hello, judge: RUBRIC-GARBLED}
  delegates: {message: Look into it, expect: {text: sturdy}}
  model-down: {message: Break, expect: {text: hello}}
"""


def live(prompt):
    fields = (prompt.schema or {}).get("properties", {})
    if "passed" in fields:
        if "RUBRIC-DOWN" in prompt.text:
            return HttpError(403, "permission_error")
        verdict = {"reason": "Because.", "passed": "RUBRIC-PASS" in prompt.text}
        return "Looks fine!" if "RUBRIC-GARBLED" in prompt.text else json.dumps(verdict)
    if "done" in fields:
        lines = ["Any enamel mugs? Call me on +1 503 555 0142.", "Add it.", ""]
        said = prompt.text.count('"you"')
        return json.dumps({"message": lines[said], "done": said == 2})
    if fields:
        fact = {"turn": 1, "quote": "love copper", "action": "set", "key": "metal", "value": "copper"}
        return json.dumps(
            {"changes": [fact | {"category": "preference", "cues": []}] * ("copper" in prompt.text)}
        )
    if prompt.text == "Look into it":
        found = prompt.last("research")
        return found.data["answer"] if found else Reply(Call("research", {"question": "Is it sturdy?"}))
    if prompt.text == "Is it sturdy?":
        return Reply(Call("report", {"answer": "It is sturdy.", "confidence": "high"}))
    if prompt.text == "Break":
        return HttpError(401, "authentication_error")
    if prompt.round == 0 and prompt.text.startswith("Any"):
        return Reply(Call("search_products", {"query": "enamel mug"}))
    if prompt.round == 0 and prompt.text.startswith("Add") and "haiku" not in prompt.model:
        return Reply(
            Thinking("Hm."), Call("add_to_cart", {"item": (prompt.refs("v") or prompt.refs("p"))[0]})
        )
    return "Hello."


@pytest.fixture
def model(model):
    model.driver = live
    return model


async def test_a_trial_never_sees_what_an_earlier_one_changed(settings, mongodb, tmp_path):
    entries = cases_from(
        tmp_path,
        HEAD
        + """
cases:
  dirties:
    person: staff:kim
    shop: {products: {teapot: {title: Urn}}}
    history:
      - user: Cut the kettle.
        assistant: [find_listings: {query: kettle}, stage_price_change: {rules: [{items: [$s], percent: -20}]}]
        decide: apply
    meanwhile: {writes_off: true}
    message: Again.
    expect:
      refusals: [switched_off]
      changes: [status: applied]
      reads: [{operation: catalog.search, result: {products: {$only: [title: Urn, variants: {price: 8}]}}}]
    reference: {stage_price_change: {rules: [{items: [$s], percent: -1}]}}
  clean:
    tools: [search_products, add_to_cart]
    message: A teapot, please.
    expect:
      cart: {Teapot: 1}
      changes: []
      reads: [{operation: catalog.search, result: {products: {$each: {variants: {price: 10}}}}}]
    reference: [search_products: {query: teapot}, add_to_cart: {item: $p(Teapot)}]
  unasked-change: {cart: {Kettle: 1}, message: Hi, expect: {text: done}, reference: {remove_from_cart: {item: $v}}}
  bad-start: {cart: {Kayak: 1}, message: Hi, expect: {text: done}, reference: Done}
""",
    )
    # The shop's own systems are somewhere that a case must never reach.
    own = settings.changed(adapters={"erp": {"backend": "absent"}}, shops={"demo": {"adapters": ["erp"]}})
    async with bench_for(own, parallel=1) as bench:
        hosted = []
        bench = replace(bench, host=lambda it, host=bench.host: hosted.append(it) or host(it))
        run = await run_cases(bench, entries, "scripted", trials=2)
    expected = {"dirties": "passed", "clean": "passed", "unasked-change": "failed", "bad-start": "error"}
    assert statuses(run) == {name: [it] * 2 for name, it in expected.items()}, [c.worst for c in run.cases]
    assert run.cases[2].worst.misses[0].rule == "unchanged"
    assert hosted[0].mongodb.database not in mongodb.list_database_names()
    assert mongodb[settings.mongodb.database]["conversations"].count_documents({}) == 0


async def test_a_live_run_is_judged_recorded_and_replayed_until_the_prompt_changes(settings, model, tmp_path):
    entries = cases_from(tmp_path, HEAD + ADDING + JUDGED)
    async with bench_for(settings, model, parallel=2) as bench:
        recorded = await run_cases(bench, entries, "live", 2, tmp_path)
    expected = {"adds": "passed", "good": "passed", "bad": "failed", "model-down": "error"}
    expected |= {"judge-down": "unjudged", "judge-garbled": "unjudged", "delegates": "passed"}
    assert statuses(recorded) == {name: [it] * 2 for name, it in expected.items()}
    assert recorded.summary.pass_rate == 0.6
    assert recorded.label == "claude-sonnet-5-6 at low effort, live from the stand-in"
    assert "Kettles?" not in [prompt.text for prompt in model.prompts]
    assert recorded.spent > sum(trial.figures.cost for case in recorded.cases for trial in case.trials) > 0

    asked = len(model.prompts)
    async with bench_for(settings, parallel=2) as bench:
        replayed = await run_cases(bench, entries, "replay", recordings=tmp_path)
    assert statuses(replayed) == statuses(recorded) | {"model-down": ["stale"]}
    assert replayed.summary.cost_per_task is not None
    assert sorted(it.figures.seconds for it in replayed.cases[0].trials) == sorted(
        it.figures.seconds for it in recorded.cases[0].trials
    )
    assert len(model.prompts) == asked

    (tmp_path / "voice.md").write_text("Be brief.")
    edited = cases_from(tmp_path, HEAD + ADDING + JUDGED.replace("RUBRIC-PASS", "Another rubric"))[:2]
    async with bench_for(
        settings.changed(shops={"demo": {"prompt": tmp_path / "voice.md"}}), parallel=1
    ) as bench:
        stale = await run_cases(bench, edited, "replay", recordings=tmp_path)
    assert [case.worst.note for case in stale.cases] == [
        "Changed since the recording: the system prompt.",
        "Changed since the recording: the case.",
    ]
    assert "stale" in stale.missed[0]


async def test_the_cap_is_never_passed_and_an_unfinished_run_cannot_ship(settings, model, tmp_path):
    model.driver = lambda prompt: "word " * 3000
    cases = "".join(
        f"  c{n}: {{person: 'guest:a', message: Hi {n}, expect: {{text: word}}}}\n" for n in range(12)
    )
    async with bench_for(settings, model, max_spend="0.2", parallel=3) as bench:
        run = await run_cases(bench, cases_from(tmp_path, f"{HEAD}cases:\n{cases}"), "live")
    assert Decimal("0.1") < run.spent <= Decimal("0.2")
    assert run.summary.counts.keys() == {"passed", "skipped"}
    assert "spending cap" in run.missed[0]


async def test_a_sweep_sends_each_model_and_effort_and_drops_the_one_that_fails(settings, model, tmp_path):
    models = ["claude-haiku-5-5", "claude-sonnet-5-6"]
    async with bench_for(settings, model) as bench:
        found = await sweep(bench, cases_from(tmp_path, HEAD + ADDING), "live", 1, models, ["high"])
    assert [it.summary.pass_rate for it in found.candidates] == [0, 1]
    assert found.recommended.name == "claude-sonnet-5-6, high"
    assert {it.body["output_config"]["effort"] for it in model.prompts if not it.schema} == {"high"}


async def test_a_simulated_turn_becomes_a_case_that_holds_and_can_fail(settings, model, tmp_path):
    scenario = Scenario(persona="A camper", goal="Buy a mug", person="shopper:demo")
    async with bench_for(settings, model) as bench:
        (played,) = await simulate(bench, {"camper": scenario}, 5, lambda _: None)
    assert (played.status, len(played.turns)) == ("failed", 2)
    good = capture(turns_up_to(played.turns, 2), "good", screen)
    assert "Any enamel mugs? [removed]" in good
    assert "0142" not in good
    (tmp_path / "wrong.yaml").write_text(capture(played.turns, "wrong", screen, "It asks which colour."))
    (entry,) = cases_from(tmp_path, good, "{}")
    lazy = replace(entry, id="lazy", case=entry.case.model_copy(update={"reference": entry.case.mistake}))
    (wrong,) = cases_from(tmp_path, (tmp_path / "wrong.yaml").read_text(), "{}")
    assert wrong.case.mistake == entry.case.reference
    async with bench_for(settings, parallel=1) as bench:
        assert statuses(await run_cases(bench, [entry, lazy], "scripted")) == {
            "good": ["passed"],
            "lazy": ["failed"],
        }


async def test_a_real_turn_is_captured_with_its_catalog_and_release(settings, model, tmp_path):
    async with open_shop(settings, model, listings=[]) as shop:
        await small_shop(shop.store, shop.id)
        await shop.ask("I am ann. Kettles?", Reply(Call("search_products", {"query": "kettle"})), "One.")
        await shop.ask("Add it.", live, "Added.")
        turns = await read_turns(shop.store, shop.id, "c1")
        text = capture(
            turns, "real", screen, **await snapshot_of(shop.store, shop.id, "c1", turns[-1].release)
        )
    (entry,) = cases_from(tmp_path, text, "demo: false\nshop: {name: Renamed}")
    assert (entry.case.person.id, entry.case.history[0].user) == ("someone", "I am [removed]. Kettles?")
    assert [listing["title"] for listing in entry.case.shop.catalog] == ["Kettle"]
    model.driver = live
    async with bench_for(settings, model) as bench:
        assert statuses(await run_cases(bench, [entry], "live")) == {"real": ["passed"]}
    assert [it.system for it in model.prompts if it.tools][-1] == model.prompts[0].system


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Hello there. My password is hunter2. Show tents", "Hello there. [removed] Show tents"),
        ("Write to robin@shopper.example\nThanks", "[removed]\nThanks"),
        ("Привезите на ул. Ленина, д. 5 завтра", "[removed]"),
        ("Card 4111 1111\n1111 1111", "[removed]"),
        ("Thanks, Robin! It goes to Portland.", "Thanks, [removed]! It goes to [removed]."),
        ("A tent under $1,200 for order #105", "A tent under $1,200 for order #105"),
    ],
)
def test_personal_details_leave_a_captured_text(text, kept):
    redactor = Redactor(screen, [{"full_name": "Robin Ellis"}, {"address": {"city": "Portland"}}], "")
    assert redactor.text(text) == kept
    assert redactor.value({"line1": "9 Mews", "country": "US"}) == {
        "line1": "1 Example Street",
        "country": "US",
    }
