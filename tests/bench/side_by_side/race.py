"""Which measure is taken of which contender, how often, and in what order."""

import asyncio
import json
import statistics
import sys
import time

from tests.bench.side_by_side import measures, workload
from tests.bench.side_by_side.report import DURABLE, EMBEDDED, KAFKA, RUNNER

_SEARCH_BOX = {"kind": "search", "query": "tents"}
_IN_RATIOS = (KAFKA, DURABLE, EMBEDDED)


class Race:
    def __init__(self, contenders, quick):
        self._contenders, self._quick = contenders, quick
        self._found = {name: {} for name in contenders}
        self._preloads = {}

    async def run(self):
        for stage in self._warm, self._times, self._costs, self._long, self._cpu, self._capacity:
            began = time.monotonic()
            await self._idle()
            await stage()
            print(f"{stage.__name__[1:]}: {time.monotonic() - began:.0f} s", file=sys.stderr)
        return self._found

    async def _idle(self):
        await measures.until_idle(self._contenders.values())

    def _each(self, names=None):
        wanted = self._contenders if names is None else names
        return [(self._contenders[it], self._found[it]) for it in wanted if it in self._contenders]

    async def _warm(self):
        for contender, found in self._each():
            await measures.load(contender, 4, 2, paced=False)
            # Kafka's JVM compiles its hot paths only after some thousands of requests.
            for _ in range((3 if self._quick else 24) if contender.name == KAFKA else 1):
                await measures.load(contender, 20, 5 if contender.is_ours else 1, paced=False)
            if contender.is_ours and not self._quick:
                in_flight = measures.load(contender, 200, 1, spread=4)
                found["megabytes"] = await measures.megabytes(contender, in_flight)

    async def _times(self):
        if self._quick:
            await asyncio.gather(*(self._time(*it, delay=0.09 * n) for n, it in enumerate(self._each())))
        else:
            for it in self._each():
                await self._time(*it)

    async def _time(self, contender, found, delay=0):
        await asyncio.sleep(delay)
        count, pages = 3 if self._quick else 7, {"": None}
        if contender.is_ours or contender.name == RUNNER:
            pages["predicted_"] = _SEARCH_BOX
        loads = (
            measures.load(contender, count, 1, page=it, spread=1.1 if it else 1.3) for it in pages.values()
        )
        for kind, timings in zip(pages, await asyncio.gather(*loads), strict=True):
            found[f"{kind}turn"] = measures.median(timings, "whole")
            found[f"{kind}card"] = measures.median(timings, "first_card")

    async def _costs(self):
        for contender, found in self._each():
            found["cost"] = await measures.cost(contender, self._preloads)
            if contender.is_ours or contender.name == RUNNER:
                found["predicted_cost"] = await measures.cost(contender, self._preloads, predicted=True)
            if contender.name == RUNNER:
                found["cost_as_results"] = await measures.cost(contender, self._preloads, as_results=True)

    async def _long(self):
        for contender, found in self._each(_IN_RATIOS if self._quick else None):
            await self._idle()
            count = 1 if self._quick else 4
            found["long_cpu"], found["stored"] = await measures.long_conversations(contender, count)
            found["transcript"] = len(json.dumps(contender.model.last_prompt.messages, separators=(",", ":")))

    async def _cpu(self):
        """A machine's speed drifts. There and back again, it weighs on each contender alike."""
        await self._cpu_rounds(_IN_RATIOS)
        if not self._quick:
            await self._cpu_with_extraction(EMBEDDED)
            await self._cpu_rounds(_IN_RATIOS[::-1])
            await self._cpu_with_extraction(KAFKA)
            await self._cpu_rounds([name for name in self._contenders if name not in _IN_RATIOS])

    async def _cpu_rounds(self, names):
        for contender, found in self._each(names):
            rounds = found.setdefault("cpu_rounds", [])
            rounds.append(await self._paced_cpu(contender))
            found["cpu"] = {process: statistics.mean(it[process] for it in rounds) for process in rounds[0]}

    async def _cpu_with_extraction(self, name):
        for contender, found in self._each([name]):
            found["cpu_with_extraction"] = await self._paced_cpu(contender, extraction=True)

    async def _paced_cpu(self, contender, **how):
        await self._idle()
        return await measures.paced_cpu(contender, workload.FLOOR * (1.5 if self._quick else 4), **how)

    async def _capacity(self):
        quick = self._quick
        for contender, found in self._each((DURABLE, EMBEDDED) if quick else _IN_RATIOS):
            await self._idle()
            busiest = max(ms for process, ms in found["cpu"].items() if process != "mongod")
            roughly = quick and contender.is_ours  # Any load that it holds is a lower bound.
            guess = min(round((0.9 if roughly else 1.2) * workload.FLOOR * 1000 / busiest), 400)
            found["capacity"] = await measures.capacity(
                contender, found["turn"], guess, 2 if quick else 4, stop_once_held=roughly
            )
            if contender.is_ours and not quick:
                found["megabytes_after"] = contender.megabytes()
