"""Reading memory in three layers: standing facts, facts relevant to the turn, and a search for the rest."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from shophand.clock import derived_id
from shophand.errors import Refusal
from shophand.events.memory import MEMORY_REQUESTS, ForgettingRequested
from shophand.memory.reading import Memory, Recalled
from shophand_agent.context import ToolContext, sent_note
from shophand_agent.refs import Kind, Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.products import read_products
from shophand_agent.tools import EVERYONE, PROMPTS, Args, Loaded, Preload, Toolkit, Withdrawn, tool
from shophand_agent.words import Line

FACT = Kind("me", "memory")

_PRELOADED = {"query": "(what matters now)"}
_CHARS_AROUND_A_FACT = 80
_CHARS_AROUND_A_PAGE = 100


class Search(Args):
    query: str = Field(default="", max_length=300)
    """A few words; leave out to list everything"""
    offset: int = Field(default=0, ge=0)


class Forget(Args):
    fact: Annotated[Ref, RefTo(FACT)]


@tool(roles=EVERYONE, signed_in=True)
async def search_memory(turn: ToolContext, args: Search) -> Result:
    """Look up what is remembered about this person beyond what is loaded."""
    memory = _memory_of(turn)
    if memory is None:
        raise Refusal("memory_off", "Memory is switched off here, so nothing is remembered.")
    found = await memory.search(args.query)
    if not found and await memory.opted_out():
        raise Refusal("memory_off", "This person has opted out of memory, so nothing is remembered.")
    page = next(_pages(turn, found[args.offset :]), [])
    end = args.offset + len(page)
    return _told(page, next_offset=end if end < len(found) else None)


@tool(roles=EVERYONE, writes=True, signed_in=True, progress=Line("Forgetting that", "Удаляю из памяти"))
async def forget_memory(turn: ToolContext, args: Forget) -> Result:
    """Delete a remembered fact that the person asks you to forget."""
    request = ForgettingRequested(
        id=derived_id(turn.request.conversation, turn.call_id),
        shop=turn.shop,
        actor=turn.actor,
        fact=args.fact.id,
        turn=turn.request.id,
    )
    await turn.runtime.bus.request(MEMORY_REQUESTS, request, turn.runtime.settings.agent.write_timeout)
    return Result(note="Deleted. Do not use or repeat it.")


def _memory_of(turn: ToolContext) -> Memory | None:
    is_on = turn.runtime.settings.memory.is_on_for(turn.shop, turn.actor)
    return Memory(turn.runtime.store, turn.shop, turn.actor.person) if is_on else None


def _sent(version: str) -> str:
    return sent_note(search_memory.name, version)


def _told(facts: Sequence[Recalled], **more: object) -> Result:
    records = [
        {"ref": FACT(it.id), "key": it.key, "value": it.value, "category": it.category, "said": it.said_on}
        for it in facts
    ]
    notes = {_sent(it.version): True for it in facts}
    return Result({"facts": records, **more}, notes=notes, audit={"facts": len(facts)})


def _pages(turn: ToolContext, facts: Sequence[Recalled]) -> Iterator[list[Recalled]]:
    """Each fits in one result, so the size cap never drops a fact that is noted as sent."""
    room = turn.runtime.settings.agent.max_result_chars - _CHARS_AROUND_A_PAGE
    page: list[Recalled] = []
    used = 0
    for fact in facts:
        escapes = fact.value.count('"') + fact.value.count("\\")
        size = len(fact.key + fact.value + fact.category) + escapes + _CHARS_AROUND_A_FACT
        if page and used + size > room:
            yield page
            page, used = [], 0
        page.append(fact)
        used += size
    if page:
        yield page


async def _words_of_the_page(turn: ToolContext, memory: Memory) -> str:
    page = turn.page
    if page.kind == "product" and page.id and "get_product" in turn.tools and not await memory.is_empty():
        with suppress(TimeoutError, Refusal):
            async with asyncio.timeout(turn.runtime.settings.agent.preload_timeout):
                products = (await read_products(turn, [page.id])).values()
                return " ".join(f"{it.title} {it.category or ''} {it.brand or ''}" for it in products)
    return page.query or ""


async def _remembered(turn: ToolContext) -> list[Loaded | Withdrawn]:
    held = {note.removeprefix(_sent("")) for note in turn.notes if note.startswith(_sent(""))}
    needed: list[Recalled] = []
    still_true: list[Recalled] = []
    if memory := _memory_of(turn):
        words = f"{await _words_of_the_page(turn, memory)} {turn.text}"
        recall = await memory.recall(turn.runtime.settings.memory, words, held)
        needed, still_true = recall.needed, recall.still_true
    if held - {fact.version for fact in still_true}:
        # Every earlier result goes, so what was right in them is sent again.
        first, *rest = [*map(_told, _pages(turn, [*dict.fromkeys(needed + still_true)]))] or [_told([])]
        first = replace(first, note="Memory has changed. Rely on this, not on what was said about it above.")
        return [Withdrawn(frozenset({search_memory.name})), *map(_loaded, [first, *rest])]
    new = [fact for fact in needed if fact.version not in held]
    return [_loaded(_told(page)) for page in _pages(turn, new)]


def _loaded(result: Result) -> Loaded:
    return Loaded(search_memory.name, _PRELOADED, result)


MEMORY = Toolkit(
    [search_memory, forget_memory],
    [Preload(_remembered, required=True)],
    dict.fromkeys(EVERYONE, PROMPTS / "memory.md"),
    enabled=lambda settings, shop: settings.memory.is_on_in(shop),
)
