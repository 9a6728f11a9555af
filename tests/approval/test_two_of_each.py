"""Two approval processes and two adapters on real Kafka. The shop takes no idempotency keys: the hard case."""

import asyncio
import os
import random
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from pathlib import Path

import psutil
import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from shophand.bus.message import encode
from shophand.events.changes import (
    CHANGE_REQUESTS,
    COMMANDS,
    DECISIONS,
    RESULTS,
    ApplyRequested,
    DecisionMade,
    WriteFinished,
    WriteOrdered,
)
from shophand_cli.local.processes import child
from shophand_cli.secret_settings import environment_for
from tests.approval.office import ANN, KEY, People, campaign, prices, refund, restock, with_approval
from tests.approval.process import SHARES, TRAPS
from tests.support.processes import own_kafka_settings
from tests.support.servers import runtime_for
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
STEPS = (
    "decision_taken",
    "stored_approved",
    "in_the_gates_transaction",
    "stored_applying",
    "command_taken",
    "before_write",
    "after_write",
    "batch_stamped",
    "result_taken",
    "stored_applied",
)
pytestmark = pytest.mark.timeout(240)


@pytest.fixture(scope="module")
def cluster(mongodb, mongodb_url, kafka_servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-of-each")
    with own_kafka_settings(mongodb, mongodb_url, kafka_servers) as settings, ExitStack() as stack:
        settings = with_approval(settings, backend_timeout=5, sweep_every=0.2)
        settings = settings.changed(kafka={"partitions": 2, "session_timeout": 4})
        doomed = []
        for name in ("approval", "adapters"):
            for fate in ((), ("doomed",)):
                env = environment_for(name, settings) | {"PYTHONPATH": str(ROOT)}
                command = [sys.executable, "-m", "tests.approval.process", name, *fate]
                started = stack.enter_context(child("-".join([name, *fate]), command, folder, env))
                doomed += [started] * len(fate)
        yield settings, doomed


@pytest.fixture
async def people(cluster):
    async with runtime_for(cluster[0]) as runtime:
        people = People(runtime)
        await runtime.start()
        # Three topics of approval and two of the adapters, each split between the two processes.
        shares = runtime.store.of(SHARES, "demo")

        async def balanced():
            return await shares.count({"count": 1, "topic": {"$regex": r"^(changes|tools)\."}}) == 10

        await eventually(balanced, 60)
        yield people


async def test_duplicate_reordered_and_forged_events_give_one_effect_if_approved_and_none_if_not(people):
    events, approved, others = [], [], []
    for number in range(12):
        await people.shop.put(f"variant:d{number}", stock=0)
        change = await people.stage(restock(**{f"d{number}": 5}))
        about = {"shop": "demo", "change": change.id}
        (approved if number % 2 else others).append(change)
        decisions = [
            people.decision(change, key=KEY[::-1], apply=True),
            people.decision(change, digest="0" * 64, apply=True),
        ]
        if number % 2:
            decisions.append(people.decision(change, apply=True))
        elif approved:
            decisions.append(DecisionMade(**about, signed=people.decision(approved[0], apply=True).signed))
        events += [(DECISIONS, decision) for decision in decisions]
        events.append((CHANGE_REQUESTS, ApplyRequested(**about, actor=ANN)))
        events.append((COMMANDS, WriteOrdered(**about, digest=change.digest, adapter="builtin")))
        events.append((RESULTS, WriteFinished(**about)))
    shuffled, chance = events * 3, random.Random(3)
    chance.shuffle(shuffled)
    for topic, event in shuffled:
        # Under any key, so that both processes of a pair work on one change at once.
        await people.bus.send(replace(encode(topic, event, "forger"), key=str(chance.random())))

    for change in approved:
        await eventually(lambda change=change: is_applied(people, change))
    await eventually(lambda: caught_up(people.runtime.settings.kafka))
    for change in approved:
        assert await people.shop.effects(change.id) == [change.lines[0].target]
        assert await people.shop.get(change.lines[0].target, "stock") == 5
    for change in others:
        assert ((await people.read(change)).status, await people.shop.effects(change.id)) == ("pending", [])
        await people.decide(change, "reject")


async def is_applied(people, change):
    return (await people.read(change)).status == "applied"


async def caught_up(kafka):
    """Whether every event on the change topics has been handled and committed."""
    groups = {
        CHANGE_REQUESTS: "approval",
        DECISIONS: "approval",
        RESULTS: "approval",
        COMMANDS: "adapters.builtin",
    }
    for topic, group in groups.items():
        partitions = [TopicPartition(kafka.prefix + topic.name, number) for number in range(2)]
        group_id = f"{kafka.prefix}{group}.{topic.name}"
        async with AIOKafkaConsumer(bootstrap_servers=kafka.servers, group_id=group_id) as consumer:
            for partition, end in (await consumer.end_offsets(partitions)).items():
                if (await consumer.committed(partition) or 0) < end:
                    return False
    return True


async def test_changes_that_race_for_one_limit_across_processes_never_pass_it(people):
    await people.shop.put("variant:raced", stock=0)
    budgets = [await people.stage(campaign(f"race{number}", 9000)) for number in range(8)]
    restocks = [await people.stage(restock(raced=600)) for _ in range(4)]
    done = await asyncio.gather(*map(people.carry_out, budgets + restocks))
    assert sorted(change.status for change in done[:8]) == ["applied"] * 2 + ["failed"] * 6
    assert sorted(change.status for change in done[8:]) == ["applied"] + ["failed"] * 3
    assert await people.shop.get("variant:raced", "stock") == 600
    assert [bool(await people.shop.effects(c.id)) for c in done] == [c.status == "applied" for c in done]


async def test_the_example_ui_approves_with_a_plain_kafka_client(people):
    await people.shop.put("variant:ui", price="100")
    change = await people.stage(prices(ui=90), reason="Сезон кончился\n🍂")
    kafka = people.runtime.settings.kafka
    words = [kafka.servers, "--prefix", kafka.prefix, "--ui", "ui", "--approver", "maria"]
    ui = await asyncio.create_subprocess_exec(
        *(sys.executable, ROOT / "docs/examples/approval_ui.py", *words),
        env=os.environ | {"APPROVAL_KEY": KEY},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        ui.stdin.write(b"approve\n")
        while (line := await ui.stdout.readline()) != f"{change.id} is applied\n".encode():
            assert line, "the example stopped"
    finally:
        if ui.returncode is None:
            ui.kill()
        await ui.wait()
    assert [approval.by.id for approval in (await people.read(change)).approvals] == ["maria"]


async def test_kill_9_at_each_step_of_an_apply_gives_exactly_one_effect(people, cluster):
    """The last test of the module, as it leaves one process of each kind."""
    traps, numbers, passed = people.runtime.store.of(TRAPS, "demo"), count(), []

    async def two_restocks():
        names = [f"k{next(numbers)}" for _ in range(2)]
        for name in names:
            await people.shop.put(f"variant:{name}", stock=0)
        return restock(**dict.fromkeys(names, 5))

    async def a_refund():
        name = f"k{next(numbers)}"
        await people.shop.put(f"order:{name}", status="paid", customer=f"shopper:{name}")
        return refund(name, 10)

    async def caught_at(step, make):
        """Each change goes to the doomed process or to the other, by its id."""
        for _ in range(40):
            change = await people.stage(await make())
            await traps.insert({"change": change.id, "step": step})
            await people.bus.publish(DECISIONS, people.decision(change, apply=True))

            async def caught_or_through(change=change):
                through = await is_applied(people, change)
                return await traps.count({"change": change.id, "sprung": True}) or (through and "through")

            if await eventually(caught_or_through, 60) != "through":
                return change
            passed.append(change)
        pytest.fail(f"no change reached {step} in the doomed process")

    restocks = await asyncio.gather(*(caught_at(step, two_restocks) for step in STEPS))
    refunds = await asyncio.gather(*(caught_at(step, a_refund) for step in ("before_write", "after_write")))
    for doomed in cluster[1]:
        [process] = psutil.Process(doomed.process.pid).children()
        process.send_signal(signal.SIGKILL)
        await asyncio.to_thread(doomed.process.wait)

    for change in [*restocks, *(change for change in passed if change.kind == "stock")]:
        await eventually(lambda change=change: is_applied(people, change), 60)
    for change in refunds:
        assert (await people.outcome(change, 60)).status == "outcome_unknown"
    await eventually(lambda: caught_up(people.runtime.settings.kafka), 60)
    for change in [*restocks, *passed]:
        assert await people.shop.effects(change.id) == [line.target for line in change.lines]
    for line in (line for change in restocks for line in change.lines):
        assert await people.shop.get(line.target, "stock") == 5
    assert [len(await people.shop.effects(change.id)) for change in refunds] == [0, 1]
