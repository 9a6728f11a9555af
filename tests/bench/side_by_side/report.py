"""The table of what was measured, and the ratios that the targets are about."""

import math

from rich.console import Console
from rich.table import Table

from tests.bench.side_by_side.contenders import PEERS
from tests.bench.side_by_side.workload import FLOOR

KAFKA, EMBEDDED, DURABLE = "Shophand on Kafka", "Shophand embedded", "LangGraph + MongoDB"
DELTAS, RUNNER = "LangGraph, DeltaChannel", "SDK tool runner"


def _total(cpu):
    return sum(cpu.values())


def _parts(by_process):
    return ", ".join(f"{process} {value:.1f}" for process, value in sorted(by_process.items()))


def _cost(cost):
    return f"{cost['dollars']:.4f} ({cost['hit_rate']:.0%} hits, {cost['cached_twice']} twice)"


_ROWS = [
    ("CPU ms a turn, 50 paced conversations", "cpu", lambda cpu: f"{_total(cpu):.1f}"),
    ("  by round", "cpu_rounds", lambda rounds: ", ".join(f"{_total(it):.1f}" for it in rounds)),
    ("  by process", "cpu", _parts),
    ("  with memory extraction", "cpu_with_extraction", lambda cpu: f"{_total(cpu):.1f}"),
    ("  by process", "cpu_with_extraction", _parts),
    ("CPU ms at turn 50, unpaced", "long_cpu", lambda cpu: f"{_total(cpu):.1f}"),
    ("  by process", "long_cpu", _parts),
    ("Conversations held (and not)", "capacity", lambda found: f"{found[0]} ({found[1] or 'none tried'})"),
    ("Paced turn, ms", "turn", "{:.0f}".format),
    ("First card, ms", "card", "{:.0f}".format),
    ("Predicted turn, ms", "predicted_turn", "{:.0f}".format),
    ("Predicted first card, ms", "predicted_card", "{:.0f}".format),
    ("MB stored after 50 turns", "stored", lambda stored: f"{stored / 1e6:.2f}"),
    ("MB of transcript", "transcript", lambda size: f"{size / 1e6:.2f}"),
    ("$ for ten turns", "cost", _cost),
    ("  with preloads as tool results", "cost_as_results", _cost),
    ("  memory extraction, not counted", "cost", lambda cost: f"{cost['memory_dollars']:.4f}"),
    ("$ for ten predicted turns", "predicted_cost", _cost),
    ("MB resident, 200 turns in flight", "megabytes", _parts),
    ("  after long conversations and overload", "megabytes_after", _parts),
]


def show(found):
    table = Table("", *found, box=None)
    for label, key, words in _ROWS:
        table.add_row(label, *(words(it[key]) if key in it else "" for it in found.values()))
    Console(width=200).print(table)


def ratios(found):
    kafka, embedded, durable = found[KAFKA], found[EMBEDDED], found[DURABLE]
    peers = [found[name] for name in PEERS if name in found]
    graphs = [found[name] for name in (DURABLE, DELTAS) if name in found]
    least_cpu, least_long_cpu = (min(_total(it[key]) for it in graphs) for key in ("cpu", "long_cpu"))
    best_card, best_turn = (min(peer[key] for peer in peers) for key in ("card", "turn"))
    best_cost = min(peer["cost"]["dollars"] for peer in peers)
    # Until a load has failed, the peer's capacity is unknown. If none held, it gets the least that failed.
    held, failed = durable["capacity"]
    peer_holds = (held or failed) if failed else math.nan
    named = {
        "cpu": _total(kafka["cpu"]) / least_cpu,
        "cpu_embedded": _total(embedded["cpu"]) / least_cpu,
        "long_cpu": _total(kafka["long_cpu"]) / least_long_cpu,
        "capacity": embedded["capacity"][0] / peer_holds,
        "overhead": kafka["turn"] / (FLOOR * 1000),
        "first_card": kafka["card"] / best_card,
        "predicted_card": kafka["predicted_card"] / best_card,
        "predicted_turn": kafka["predicted_turn"] / best_turn,
        "storage": kafka["stored"] / kafka["transcript"],
        "cost": kafka["cost"]["dollars"] / best_cost,
        "cost_as_results": kafka["cost"]["dollars"] / found[RUNNER]["cost_as_results"]["dollars"],
        "cost_predicted": kafka["predicted_cost"]["dollars"] / best_cost,
        "cache_hit_rate": kafka["cost"]["hit_rate"],
        "cached_twice": kafka["cost"]["cached_twice"],
    }
    if "capacity" in kafka:
        named["capacity_kafka"] = kafka["capacity"][0] / peer_holds
    return {name: None if math.isnan(value) else round(value, 3) for name, value in named.items()}
