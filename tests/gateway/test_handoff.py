"""Staff take a shopper's conversation over through the gateway, with the real agent behind it."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp

from shophand.clock import new_id
from shophand.events.audit import AUDIT
from shophand.events.conversation import StaffActed
from shophand.identity import Actor
from shophand_cli.stack import embedded
from shophand_evals.standin import Demo, StandIn
from tests.gateway.harness import ANN, Site, body
from tests.support.waiting import eventually

BO = Actor(id="bo", role="staff", permissions=("handoff",))
CY = Actor(id="cy", role="staff", permissions=("handoff", "conversations"))
GUEST = Actor(id="g1", guest=True)


class Desk(Site):
    async def ask(self, text, who=ANN, conversation="c1"):
        reader = await self.post(body(text, conversation, new_id()), who)
        assert (await reader.end())["type"] == "RUN_FINISHED"
        return reader.shown

    async def act(self, action, who=BO, conversation="c1", **fields):
        """`done`, or the refusal's code."""
        path = f"/v1/handoffs/{conversation}/{action}"
        response = await self.call("POST", path, who, json={"id": new_id()} | fields)
        return "done" if response.status == 204 else (await response.json())["error"]["code"]

    async def queue(self):
        return (await self.get("/v1/handoffs", BO))["conversations"]

    def model_calls(self):
        return sum(prompt.schema is None for prompt in self.model.prompts)


@asynccontextmanager
async def open_desk(settings, staffed=True):
    async with StandIn(Demo()) as model:
        shops = {"demo": {"handoff": {"staffed": staffed}}}
        settings = settings.changed(model={"base_url": model.url}, shops=shops)
        async with embedded(settings) as stack, aiohttp.ClientSession(stack.url) as http:
            desk = Desk(stack.runtime, None)
            desk.http, desk.model, desk.audit = http, model, []
            stack.runtime.bus.listen(AUDIT, lambda event: desk.audit.extend(event.entries))
            yield desk


async def test_the_agent_stays_silent_from_a_takeover_until_it_is_handed_back(settings):
    async with open_desk(settings) as desk:
        assert (await desk.ask("Can I talk to a person?", GUEST))[0]["card"]["state"] == "waiting"
        (waiting,) = await desk.queue()
        assert "talk to a person" in waiting["handoff"]["summary"]
        widget = await desk.follow(GUEST)

        assert await desk.act("take-over", id="t") == "done"
        calls = desk.model_calls()
        assert [await desk.act("reply", id="r", text="Bo here.") for _ in range(2)] == ["done"] * 2
        await widget.sees({"card": {"kind": "staff_message", "text": "Bo here."}, "complete": True})
        assert await desk.ask("gloves", GUEST) == []
        assert desk.model_calls() == calls
        taken = await desk.get("/v1/handoffs/c1", BO)
        assert (str(taken).count("Bo here."), taken["turns"][-1]["messages"][0]["content"]) == (1, "gloves")
        assert (await desk.call("GET", f"/v1/handoffs/c1?seen={taken['version']}", BO)).status == 204
        await desk.ask("anyone there?", GUEST)
        assert "anyone there?" in str(await desk.get(f"/v1/handoffs/c1?seen={taken['version']}", BO))

        handed_back = [await desk.act("hand-back", id="b", text="A private note.") for _ in range(2)]
        assert handed_back == ["done"] * 2
        assert await desk.act("take-over", id="t") == "done"  # A late repeat takes nothing.
        assert await desk.queue() == []
        assert "products" in str(await desk.ask("gloves", GUEST))
        assert "private note" not in str(await desk.get("/v1/conversations/c1", GUEST))
        assert (await desk.refusal("GET", "/v1/handoffs/c1", BO))[1] == "not_found"

        await eventually(lambda: sum("action" in it.details for it in desk.audit) >= 3)
        acts = [(it.details["action"], it.details["staff"]) for it in desk.audit if "action" in it.details]
        assert acts == [(action, "staff:bo") for action in ("take_over", "reply", "hand_back")]
        assert [it.name for it in desk.audit if it.kind == "access"].count("read_handoff") == 2


async def test_staff_reach_only_what_was_handed_to_them_and_do_not_talk_over_each_other(settings):
    seller = Actor(id="sal", role="staff", permissions=("*",), seller="acme")
    async with open_desk(settings) as desk:
        await desk.ask("I want to speak to a human")
        await desk.ask("hello", conversation="private")
        await desk.ask("hello", BO, "bos-own")
        for path in ("/v1/handoffs", "/v1/handoffs/c1"):
            assert (await desk.refusal("GET", path, seller))[:2] == (403, "forbidden")
        assert await desk.act("take-over", seller) == "forbidden"
        assert (await desk.refusal("GET", "/v1/handoffs/private", BO))[1] == "not_found"
        assert await desk.act("take-over", BO, "private") == "not_found"
        assert await desk.act("take-over", CY, "bos-own") == "not_found"
        assert await desk.act("take-over", CY, "private") == "done"

        assert await desk.act("reply", text="Too early.") == "not_taken_over"
        assert await desk.act("take-over") == "done"
        assert await desk.act("reply", text=" ") == "invalid_input"
        assert await desk.act("take-over", CY) == "taken"
        assert await desk.act("take-over", CY, force=True) == "done"
        assert await desk.act("reply", text="Too late.") == "not_taken_over"


async def test_of_two_who_take_over_at_once_the_first_wins_and_the_shopper_sees_no_refusal_name_or_summary(
    settings,
):
    async with open_desk(settings) as desk:
        await desk.ask("Can I talk to a person?")
        widget, release, sent = await desk.follow(), asyncio.Event(), []
        publish = desk.runtime.bus.publish

        async def once_both_are_past_the_gateway(topic, event):
            if isinstance(event, StaffActed):
                sent.append(event.staff)
                if len(sent) == 2:
                    release.set()
                await release.wait()
            await publish(topic, event)

        desk.runtime.bus.publish = once_both_are_past_the_gateway
        outcomes = await asyncio.gather(*(desk.act("take-over", who, id="t") for who in (BO, CY)))
        assert sorted(outcomes) == ["done", "taken"]
        first, second = (BO, CY) if outcomes[0] == "done" else (CY, BO)
        assert await desk.act("reply", second, text="Mine.") == "not_taken_over"
        assert await desk.act("reply", first, text="Hello.") == "done"
        await widget.sees({"card": {"kind": "staff_message", "text": "Hello."}, "complete": True})
        assert ("RUN_ERROR" in widget.types, widget.types.count("RUN_STARTED")) == (False, 3)
        for path in ("/v1/conversations", "/v1/conversations/c1", "/v1/export"):
            shown = str(await desk.get(path))
            assert [word for word in ("failed", "'summary'", BO.person, CY.person) if word in shown] == []

        assert await desk.act("hand-back", first) == "done"
        assert await desk.act("take-over", second, id="t") == "taken"  # A repeat gets the first outcome.
        refused = {(it.outcome, it.details["staff"]) for it in desk.audit if it.kind == "access"}
        assert refused == {("taken", second.person), ("not_taken_over", second.person)}


async def test_no_person_is_promised_when_nobody_is_configured(settings):
    async with open_desk(settings, staffed=False) as desk:
        (said,) = await desk.ask("Can I talk to a person?")
        assert said.startswith("Nobody staffs this chat")
        assert await desk.queue() == []
