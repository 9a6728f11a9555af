"""Turns, histories, transcripts and the hand-off queue."""

from datetime import timedelta

from shophand.clock import new_id, now
from shophand.conversations import CONVERSATIONS, STEPS
from shophand.identity import Actor
from tests.bench.builtin_search import KINDS, QUALITIES
from tests.bench.wide.shopping import showing
from tests.support.agent import BOSS

SENTENCE = "Ищу тёплую палатку for two, under $300, и чтобы была лёгкой. "


async def copy_conversation(site, original, owners, queued=False):
    """Stores a copy of a real conversation for each of these shoppers."""
    heads, steps = site.store.of(CONVERSATIONS, "demo"), site.store.of(STEPS, "demo")
    head = await heads.find_one({"id": original}, projection={"_id": False})
    log = await steps.find({"conversation": original}, projection={"_id": False})
    author = head["person"].partition(":")[2]
    new_heads, new_steps = [], []
    for n, owner in enumerate(owners):
        name, at = new_id(), now() - timedelta(seconds=n)
        place = {"handoff": {"since": at, "summary": SENTENCE * 4}} if queued else {}
        new_heads.append(head | place | {"id": name, "person": f"shopper:{owner}", "active_at": at})
        for step in log:
            claim = step.get("claim", "").replace(f'"id":"{author}"', f'"id":"{owner}"')
            new_steps.append(step | {"conversation": name} | ({"claim": claim} if claim else {}))
    await steps.insert(*new_steps)
    await heads.insert(*new_heads)


def _searching(site, n):
    return site.scripts.message(*showing(f"{QUALITIES[n % len(QUALITIES)]} {KINDS[n % len(KINDS)]}"))


async def browse(site, conversation, turns, **where):
    for n in range(turns):
        await site.turn(_searching(site, n), conversation=conversation, **where)


async def measure(site):
    await _turns(site)
    await _history(site)
    await _staff(site)


async def _turns(site):
    cal, short = Actor(id="cal"), site.scripts.message("Certainly.")
    long = site.scripts.message("Certainly.", text=SENTENCE * 200)[: site.size.message_characters]

    async def over_topics():
        assert (await site.topics.ask(short, actor=cal, conversation=new_id())).text == "Certainly."

    await site.time("Turn: text", "HTTP", lambda: site.turn(short, cal))
    await site.time("Turn: text", "topics", over_topics)
    await site.time("Turn: a long message", "HTTP", lambda: site.turn(long, cal))
    await site.time_command("Turn: text", "ask", short, holds="Certainly.")
    await site.time_command("Turn: search, four cards", "ask", _searching(site, 0), holds="the best")


async def _history(site):
    await browse(site, "long", site.size.turns_in_a_conversation)
    path, short = "/v1/conversations/long", site.scripts.message("Certainly.")
    await site.time_get("History: the last 50 turns", path, "products")
    await site.time_get("History: every turn", path, "products", last=1000)
    newest = (await site.json("GET", path, params={"last": 1}))["turns"][-1]["id"]
    await site.time_get("Resume a finished turn", f"{path}/turns/{newest}/events", "RUN_FINISHED")
    await site.time_widget("Open a long conversation", "long", "[data-card=products]", 20)
    await site.time_widget(
        "Turn: search, in a long conversation", "long", "[data-card=products]", 20, ask=_searching(site, 1)
    )
    await site.time(
        "Turn: text, in a long conversation", "HTTP", lambda: site.turn(short, conversation="long")
    )


async def _staff(site):
    size = site.size
    await site.turn(site.scripts.message("Certainly."), Actor(id="dan"), "brief")
    await copy_conversation(
        site, "brief", (f"s{n % (size.conversations // 2)}" for n in range(size.conversations))
    )
    await copy_conversation(site, "brief", (f"q{n}" for n in range(size.queued_conversations)), queued=True)
    deep = (now() - timedelta(seconds=size.conversations * 0.9)).isoformat()
    await site.time_get("Transcripts: list", "/v1/transcripts", "title", BOSS)
    await site.time_get("Transcripts: a deep page", "/v1/transcripts", "title", BOSS, before=deep)
    await site.time_get("Transcripts: a long one", "/v1/transcripts/long", "model_call", BOSS)
    await site.time_console("Transcripts: list", "conversations", "[aria-label=Conversations] a", 40)
    await site.time_console("Transcripts: a long one", "conversations/long", "[data-card=products]", 20)
    await site.time_get("Hand-off: queue", "/v1/handoffs", "summary", BOSS)
    await site.time_console("Hand-off: queue", "queue", "[aria-label=Queue] a", 20)

    def act(action, **fields):
        return site.read("POST", f"/v1/handoffs/long/{action}", BOSS, json={"id": new_id(), **fields})

    async def poll(version):
        assert not await site.read("GET", "/v1/handoffs/long", BOSS, params={"seen": version})

    async def version():
        return (await site.json("GET", "/v1/handoffs/long", BOSS))["version"]

    await act("take-over")
    await site.time("Hand-off: reply in a long conversation", "HTTP", lambda: act("reply", text="Bo here."))
    await site.time("Hand-off: poll it, with nothing new", "HTTP", poll, version)
    await site.time_console("Hand-off: open it", "queue/long", "[data-card=products]", 20)
    await act("hand-back")
