"""What is measured of one contender, through the one SSE client."""

import asyncio
import itertools
import json
import math
import re
import statistics
import time
import uuid
from contextlib import nullcontext
from dataclasses import dataclass

from shophand.model import cost_of
from shophand.settings.agent import ModelSettings
from shophand.settings.audit import AuditSettings
from tests.bench.side_by_side import workload
from tests.bench.side_by_side.backend import BY_ID

FACTS = {2: "I am allergic to peanuts.", 6: "I am allergic to latex."}
_TURNS = 5


@dataclass
class Timing:
    began: float
    first_text: float
    first_card: float
    whole: float


class Conversation:
    def __init__(self, contender):
        self._contender, self._id = contender, uuid.uuid4().hex
        self._headers = {"Authorization": f"Bearer {contender.token(self._id)}"}

    async def opt_out(self):
        """Memory is still read in each turn, and nothing is extracted from it."""
        if self._contender.is_ours:
            session, no = self._contender.session, {"remember": False}
            await session.put("/v1/memory/consent", json=no, headers=self._headers, raise_for_status=True)

    async def turn(self, text, page=None, **props):
        messages = [{"role": "user", "content": text}]
        body = {
            "threadId": self._id,
            "runId": uuid.uuid4().hex,
            "messages": messages,
            "forwardedProps": props | ({"page": page} if page else {}),
        }
        began, firsts, words = time.perf_counter(), {}, []
        async with self._contender.session.post("/v1/turns", json=body, headers=self._headers) as response:
            response.raise_for_status()
            async for chunk in response.content.iter_any():
                words.append(chunk)
                for kind in (b"TEXT_MESSAGE_CONTENT", b"ACTIVITY_SNAPSHOT", b"RUN_FINISHED"):
                    if kind not in firsts and kind in chunk:
                        firsts[kind] = time.perf_counter() - began
        events = [json.loads(line[5:]) for line in b"".join(words).splitlines() if line.startswith(b"data:")]
        said = "".join(event.get("delta", "") for event in events)
        cards = max(len(event.get("content", {}).get("card", {}).get("products", ())) for event in events)
        assert (len(firsts), said.count("A sound pick."), cards) == (3, 60, 4), events[-3:]
        return Timing(
            began, firsts[b"TEXT_MESSAGE_CONTENT"], firsts[b"ACTIVITY_SNAPSHOT"], firsts[b"RUN_FINISHED"]
        )


async def people(contender, count, *, extraction=True):
    conversations = [Conversation(contender) for _ in range(count)]
    for conversation in () if extraction else conversations:
        await conversation.opt_out()
    return conversations


async def load(contender, count, turns, **how):
    return await talk(await people(contender, count), turns, **how)


async def talk(conversations, turns, *, paced=True, page=None, spread=workload.FLOOR):
    """Conversations start evenly over one turn's length, and then run their turns back to back."""

    async def converse(number, conversation):
        await asyncio.sleep(paced * spread * number / len(conversations))
        return [await conversation.turn(workload.message(paced=paced), page) for _ in range(turns)]

    talks = await asyncio.gather(*itertools.starmap(converse, enumerate(conversations)))
    return [timing for timings in talks for timing in timings]


async def paced_cpu(contender, seconds, *, extraction=False):
    """Milliseconds a turn by process, over this long, while exactly 50 conversations run.

    Each gives way to a new one after five turns. They begin at every age, so any stretch has the whole mix.
    """
    most_turns = math.ceil(seconds / workload.FLOOR) + 2
    seats = [await people(contender, most_turns // _TURNS + 2, extraction=extraction) for _ in range(50)]
    ages = [number % _TURNS for number in range(len(seats))]
    await asyncio.gather(*(talk(seat[:1], age, paced=False) for seat, age in zip(seats, ages, strict=True)))
    await until_idle([contender])
    timings, over = [], asyncio.Event()

    async def occupy(number):
        await asyncio.sleep(workload.FLOOR * number / len(seats))
        for turn in itertools.takewhile(lambda _: not over.is_set(), itertools.count(ages[number])):
            timings.append(await seats[number][turn // _TURNS].turn(workload.message(paced=True)))

    with nullcontext() if extraction else contender.without_memory_service():
        talking = asyncio.gather(*map(occupy, range(len(seats))))
        await asyncio.sleep(workload.FLOOR)
        start, before = time.perf_counter(), contender.cpu()
        await asyncio.sleep(seconds)
        end, after = time.perf_counter(), contender.cpu()
        over.set()
        await talking
    turns = sum(max(min(it.began + it.whole, end) - max(it.began, start), 0) / it.whole for it in timings)
    return {name: (after[name] - before[name]) * 1000 / turns for name in after}


async def until_idle(contenders):
    """Work that is left from an earlier measure must not be in the next, nor slow it."""

    def used():
        return sum(sum(it.cpu().values()) for it in contenders)

    async with asyncio.timeout(120):
        while True:
            before = used()
            await asyncio.sleep(0.5)
            if used() - before < 0.1:
                return


async def cpu_per_turn(contender, work):
    """Milliseconds by process, with what follows the last answer, such as audit and memory."""
    before = contender.cpu()
    turns = len(await work)
    await asyncio.sleep(0.3)
    return {name: (seconds - before[name]) * 1000 / turns for name, seconds in contender.cpu().items()}


async def megabytes(contender, work):
    """The most that each process held while the work ran."""
    working, seen = asyncio.ensure_future(work), []
    while not working.done():
        seen.append(contender.megabytes())
        await asyncio.wait([working], timeout=0.5)
    working.result()
    return {name: max(it[name] for it in seen) for name in seen[0]}


def median(timings, field):
    return statistics.median(getattr(timing, field) for timing in timings) * 1000


async def long_conversations(contender, count):
    """CPU in turns 46 to 50, and bytes stored for one conversation of 50 turns."""
    conversations, stored = await people(contender, count, extraction=False), contender.stored_bytes()

    async def turns(number):
        return [await it.turn(workload.message(paced=False)) for _ in range(number) for it in conversations]

    await turns(45)
    with contender.without_memory_service():
        cpu = await cpu_per_turn(contender, turns(5))
    await asyncio.sleep(contender.is_ours * (AuditSettings().gather_seconds + 1))  # Its records count too.
    return cpu, (contender.stored_bytes() - stored) / count


async def capacity(contender, unloaded_ms, guess, steps, *, stop_once_held):
    """The most conversations that held p95 within 10% of the unloaded time, and the fewest that did not."""
    held, failed = 0, None
    for _ in range(steps):
        timings = await load(contender, guess, 2)
        if statistics.quantiles([it.whole for it in timings], n=20)[-1] * 1000 <= unloaded_ms * 1.1:
            held = guess
        else:
            failed = guess
        if held and stop_once_held:
            break
        guess = round((held + failed) / 2 if held and failed else guess * 1.35 if held else guess / 1.35)
    return held, failed


async def cost(contender, loaded, *, predicted=False, as_results=False):
    """Dollars and cache hit rate of ten turns with cart, page and memory changes.

    Shophand's run fills `loaded` with what it preloaded; a peer gets the same text after its user's message,
    with the same line about the time and the page, or `as_results` of the same calls.
    """
    conversation, pages, model = Conversation(contender), list(BY_ID), contender.model
    model.metering, before = True, model.accounts.written_twice + model.accounts.rewritten
    for number in range(10):
        # An opening that another conversation also had would count as cached twice.
        says = FACTS.get(number, "" if number else f"Trip {uuid.uuid4().hex[:6]}.")
        text = workload.message(paced=False, adds=number % 3 == 1, says=says)
        page = {"kind": "product", "id": pages[number + 6]}
        if predicted:
            await conversation.turn(text, {"kind": "search", "query": f"tents now {number}"})
        elif contender.is_ours:
            await conversation.turn(text, page)
            situation = re.findall("<context>.*?</context>", json.dumps(model.last_prompt.messages))[-1]
            preloads = [it for it in model.last_prompt.results if it.synthetic]
            loaded[number] = situation, [(it.id, it.name, it.input, it.text) for it in preloads]
        elif as_results:
            await conversation.turn(text, context=loaded[number][0], preloads=loaded[number][1])
        else:
            situation, preloads = loaded[number]
            await conversation.turn("\n".join([text, situation, *(result for *_, result in preloads)]))
        await asyncio.sleep(0.5 * (contender.is_ours and number in FACTS))
    model.metering, usage = False, model.take_usage("chat")
    return {
        "dollars": float(cost_of(ModelSettings(), "claude-sonnet-5-6", usage)),
        "hit_rate": usage.cache_read / usage.prompt,
        "cached_twice": model.accounts.written_twice + model.accounts.rewritten - before,
        "memory_dollars": float(cost_of(ModelSettings(), "claude-haiku-5-5", model.take_usage("memory"))),
    }
