"""Two of each service on a Kafka and a MongoDB of their own, under faults. See docs/proofs.md."""

import argparse
import asyncio
import json
import math
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from random import Random

from shophand_evals.checker import Evidence, Violation, check, watching
from tests.chaos import judging
from tests.chaos.faults import FAULTS, ROLLING, deal
from tests.chaos.model import Model
from tests.chaos.site import open_site
from tests.chaos.traffic import AT_ONCE, Traffic
from tests.support.processes import stand_in

TURNS_PER_FAULT = 45
SOAK_TURNS_A_SECOND = 5


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, help=f"how many; by default one for {TURNS_PER_FAULT} turns")
    parser.add_argument("--only", action="append", choices=FAULTS, help="this fault alone; repeat for more")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--rolling", action="store_true", help="restart every process in turn instead")
    instead.add_argument("--soak", type=float, metavar="MINUTES", help="no faults; watch memory instead")
    given = parser.parse_args()
    if given.turns < 1 or (given.faults or 0) < 0 or (given.soak is not None and given.soak < 0.1):
        parser.error("--turns is at least 1, --faults at least 0 and --soak at least 0.1")
    return given


def note(text):
    print(f"{time.strftime('%H:%M:%S')} {text}", file=sys.stderr, flush=True)


async def strike(given, site, model, traffic):
    """Each fault gets an equal share of the turns, and strikes when the first of them are under way."""
    rng = Random(given.seed)
    count = math.ceil(given.turns / TURNS_PER_FAULT) if given.faults is None else given.faults
    names = list(ROLLING) if given.rolling else deal(given.only or list(FAULTS), count, rng)
    for number, name in enumerate(names, 1):
        share = given.turns * number // len(names) - traffic.allowed
        due, traffic.allowed = traffic.allowed + min(share, AT_ONCE * 2) * 3 // 4, traffic.allowed + share
        while traffic.started < due:  # noqa: ASYNC110 - a counter
            await asyncio.sleep(0.01)
        await asyncio.sleep(rng.uniform(0, 0.3))
        note(f"{name} ({number} of {len(names)}, at turn {traffic.started})")
        await asyncio.to_thread((FAULTS | ROLLING)[name], site, model, rng)
    traffic.allowed = given.turns
    return Counter(name.partition(":")[0] for name in names)


async def soak(minutes, site, traffic):
    """Each process's resident megabytes, by quarter."""
    samples = defaultdict(list)
    for _ in range(round(minutes * 60)):
        traffic.allowed = traffic.started + SOAK_TURNS_A_SECOND
        await asyncio.sleep(1)
        for name, service in site.services.items():
            samples[name].append(service.process.memory_info().rss / 2**20)
    return {name: judging.quarters(series) for name, series in samples.items()}


async def run(given, site, model):
    traffic, faults, memory = Traffic(site, given.seed), {}, {}
    async with watching(site.settings) as shop:
        async with asyncio.TaskGroup() as group:
            group.create_task(traffic.run())
            if given.soak:
                memory = await soak(given.soak, site, traffic)
            else:
                faults = await strike(given, site, model, traffic)
            traffic.is_over = True
        note("waiting for the last work to finish")
        events = await judging.read_until_quiet(site.settings, lambda: not judging.facts_amiss(traffic, shop))
    evidence, failed = Evidence(site.settings, shop, events), judging.failures(events)
    violations = check(evidence) + judging.against_the_plan(traffic, evidence) + judging.growth(memory)
    for name, service in site.services.items():
        if (answer := await asyncio.to_thread(service.get, "/readyz"))[0] != 200:
            violations.append(Violation("service_recovers", f"{name} is not ready: {answer[1]}"))
    if failed and (given.rolling or given.soak):
        violations.append(Violation("no_turn_fails", json.dumps(failed)))
    return {
        "turns": len(traffic.accepted),
        "seed": given.seed,
        "faults": faults,
        "progress": evidence.progress(),
        "failed": failed,
        **({"megabytes": memory} if memory else {}),
        "violations": [asdict(violation) for violation in violations],
    }


def main():
    given, folder = options(), Path(tempfile.mkdtemp(prefix="shophand-chaos-"))
    note(f"starting in {folder}, which is kept if anything goes wrong")
    model = Model(given.seed)
    with stand_in(model, record=False) as served, open_site(folder, served.url) as site:
        report = asyncio.run(run(given, site, model))
    if not report["violations"]:
        shutil.rmtree(folder)
    print(json.dumps(report))
    return bool(report["violations"])


if __name__ == "__main__":
    sys.exit(main())
