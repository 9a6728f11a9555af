"""What learning from a turn costs the memory service: `python -m tests.bench memory_extract [--turns N]`.

It works in a database of its own, which it drops. The stand-in model has its own thread,
whose CPU time is left out. The bus is not used.
"""

import argparse
import asyncio

import psutil
from pymongo import monitoring

from shophand.clock import new_id
from shophand.events.conversation import FINISHED
from shophand.identity import Actor
from shophand.settings import load_settings
from shophand_evals.standin import Demo
from shophand_memory import service
from tests.memory.harness import fact, finished, plant
from tests.support.processes import stand_in
from tests.support.servers import runtime_for

PEOPLE = [Actor(id=f"p{n}") for n in range(10)]
KNOWN = 10
MESSAGES = {
    "nothing to remember, short": "Show me a trowel",
    "nothing to remember, long": "Show me a trowel that would do for a bed of roses, and say what delivery would cost",
    "one fact": "I wear 42",
}


class Commands(monitoring.CommandListener):
    count = 0

    def started(self, event):
        self.count += 1

    def succeeded(self, event):
        pass

    failed = succeeded


def cpu_seconds(but):
    return sum(it.user_time + it.system_time for it in psutil.Process().threads() if it.id not in but)


async def main(turns, url, model_threads):
    monitoring.register(commands := Commands())
    settings = load_settings().changed(
        mongodb={"database": f"bench_{new_id()}"},
        kafka={"servers": None},
        model={"base_url": url, "api_key": "none"},
    )
    async with runtime_for(settings) as runtime:
        try:
            await service.start(runtime, {})
            [handle] = [
                it.subscription.handle for it in runtime.bus._consumers if it.subscription.topic is FINISHED
            ]
            for actor in PEOPLE:
                await plant(
                    runtime.store, *(fact(f"k{n}", f"thing {n}") for n in range(KNOWN)), person=actor.person
                )
                await handle(finished("Hello", actor))
            print(f"{turns} turns of each kind, by people with {KNOWN} facts")
            print(f"{'A turn with':<30}{'CPU ms':>8}{'MongoDB commands':>18}")
            for name, text in MESSAGES.items():
                cpu, sent = cpu_seconds(model_threads), commands.count
                for n in range(turns):
                    await handle(finished(text, PEOPLE[n % len(PEOPLE)]))
                cpu, sent = cpu_seconds(model_threads) - cpu, commands.count - sent
                print(f"{name:<30}{cpu * 1000 / turns:>8.1f}{sent / turns:>18.1f}")
        finally:
            await runtime.resources.aclose()
            await runtime.store.command("dropDatabase")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200)
    before = {it.id for it in psutil.Process().threads()}
    with stand_in(Demo(), record=False) as model:
        its_own = {it.id for it in psutil.Process().threads()} - before
        asyncio.run(main(parser.parse_args().turns, model.url, its_own))
