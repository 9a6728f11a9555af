"""Reads the topics back with a plain client, and adds what only this run's own plan can tell."""

import time
from collections import Counter
from statistics import median

from aiokafka import AIOKafkaConsumer

from shophand.events.topics import topics_of
from shophand_evals.checker import EventLog, Violation
from tests.chaos.model import turn_of

SETTLING_SECONDS = 180
MOST_GROWTH = 1.05


async def read_until_quiet(settings, is_settled):
    events, deadline = EventLog(), time.monotonic() + SETTLING_SECONDS
    topics = [settings.kafka.prefix + it.name for it in topics_of(settings) if it.name != "replies"]
    async with AIOKafkaConsumer(
        *topics, bootstrap_servers=settings.kafka.servers, auto_offset_reset="earliest"
    ) as consumer:
        while True:
            batches = await consumer.getmany(timeout_ms=3000)
            for records in batches.values():
                for record in records:
                    events.hear(record.value)
            quiet = events.turns and events.is_quiet() and is_settled()
            if not batches and (quiet or time.monotonic() > deadline):
                return events


def facts_amiss(traffic, shop):
    stored = Counter((fact["value"].split()[-1], fact["person"]) for fact in shop.end["facts"].values())
    said = Counter(traffic.facts.items())
    return [f"{person} said {word} {said[word, person]} times, and has it {stored[word, person]} times"
            for word, person in (said - stored) + (stored - said)]  # fmt: skip


def against_the_plan(traffic, evidence):
    events = evidence.events
    calls = {key for _, key in events.direct_writes} | {it["call"] for it in events.change_requests}
    found = {
        "client_is_answered": traffic.problems,
        "accepted_turn_is_kept": [
            f"{key} is not on the topic" for key in traffic.accepted - events.turns.keys()
        ],
        "turn_writes_once": [
            f"{turn} made {n} writes" for turn, n in Counter(map(turn_of, calls)).items() if n > 1
        ],
        "fact_is_stored_once": facts_amiss(traffic, evidence.shop),
    }
    return [Violation(name, detail) for name, details in found.items() for detail in details]


def failures(events):
    """Turns that did not end as answered, and tool calls that got no clear answer, by code."""
    codes = Counter(it.get("code") for it, *_ in events.endings.values() if it["outcome"] != "answered")
    calls = (
        entry for event in events.audit.values() for entry in event["entries"] if entry["kind"] == "tool_call"
    )
    unclear = ("unavailable", "outcome_unknown", "no_answer")
    return dict(codes + Counter(f"tool {it['outcome']}" for it in calls if it["outcome"] in unclear))


def quarters(samples):
    """The median of each quarter of the run."""
    size = len(samples) // 4
    return [round(median(samples[start * size : (start + 1) * size]), 1) for start in range(4)]


def growth(megabytes):
    """Caches fill during the first half, so the last two quarters are compared."""
    return [
        Violation("memory_is_flat", f"{name} grew from {third} MB to {fourth} MB")
        for name, (*_, third, fourth) in megabytes.items()
        if fourth > third * MOST_GROWTH
    ]
