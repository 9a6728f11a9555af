import pytest

from shophand.cards import Card
from shophand.conversations import CONVERSATIONS
from shophand.events.conversation import ChangeReported, MessageSent, TextStreamed, TurnEnded, TurnStarted
from shophand.identity import Actor
from tests.gateway.harness import ANN, BOB, Run, body, running

GUEST = Actor(id="g1", guest=True)
USES = [
    ("GET", "/v1/conversations/c1", None),
    ("GET", "/v1/conversations/c1/events", None),
    ("GET", "/v1/conversations/c1/turns/t1/events", None),
    ("POST", "/v1/conversations/c1/turns/t1/cancel", None),
    ("POST", "/v1/turns", body()),
]


async def answered(site, *turn, **options):
    run = await site.begin(*turn, **options)
    run.say(f"About {run.request.text}.")
    await run.end()
    return run


async def test_history_has_the_last_turns_with_their_endings(site):
    await answered(site, "one", "t1")
    await answered(site, "two", "t2")
    await site.begin("three", "t3")
    turns = (await site.get("/v1/conversations/c1?last=1"))["turns"]
    assert [(turn["id"], turn.get("ending")) for turn in turns] == [
        ("t2", {"outcome": "answered"}),
        ("t3", None),
    ]
    assert turns[0]["messages"] == [
        {"id": "t2", "role": "user", "content": "two"},
        {"id": "t2/a", "role": "assistant", "content": "About two."},
    ]


async def test_the_list_has_only_ones_own_conversations(site):
    for conversation, who in [("c1", ANN), ("c2", BOB), ("c3", ANN)]:
        await site.begin(conversation=conversation, who=who)
    listed = (await site.get("/v1/conversations"))["conversations"]
    assert [conversation["id"] for conversation in listed] == ["c3", "c1"]
    older = await site.get("/v1/conversations", params={"before": listed[0]["active_at"]})
    assert [conversation["id"] for conversation in older["conversations"]] == ["c1"]


@pytest.mark.parametrize("just_answered", [False, True])
async def test_someone_elses_conversation_is_not_found(site, just_answered):
    await (answered(site) if just_answered else site.begin())
    missing = await site.refusal("GET", "/v1/conversations/nothing")
    for who in (BOB, Actor(id="ann", guest=True), Actor(id="ann", role="staff", permissions=("*",))):
        for method, path, run in USES:
            assert await site.refusal(method, path, who, json=run) == missing
    assert missing[:2] == (404, "not_found")
    assert site.posted.empty()


async def test_a_guest_whose_answer_came_last_sees_nothing_of_what_followed_the_sign_in(site):
    """This gateway has not heard of the new owner yet, so it takes the post, which the agent will refuse."""
    await answered(site, "as a guest", "t1", who=GUEST)
    secret = MessageSent(id="t2", shop="demo", conversation="c1", actor=ANN, text="My address")
    run = Run(site.runtime, secret)
    await site.runtime.store.of(CONVERSATIONS, "demo").update_one({}, {"$set": {"person": ANN.person}})
    run.epoch, run.seq = await run.store(claim=secret.model_dump_json()), 0
    reader = await site.post(body(turn="t2"), GUEST, headers={"Last-Event-ID": "-"})
    run.say("Your address")
    await run.end()
    refused = Run(site.runtime, await site.posted.get())
    refused.epoch = refused.seq = 0
    refused.emit(TurnEnded, outcome="failed", code="not_found", message="No such conversation.")
    await reader.end()
    assert "as a guest" in str(reader.events)
    assert "address" not in str(reader.events)


async def test_the_same_ids_in_another_shop_share_nothing(settings):
    async with running(settings.changed(shops={"demo": {}, "other": {}})) as site:
        ours = await site.begin()
        ours.say("Private.")
        namesake = site.token(ANN, "other")
        for method, path, _ in USES[:3]:
            assert (await site.refusal(method, path, namesake))[0] == 404
        reader = await site.post(who=namesake)
        theirs = await site.take()
        await ours.end()
        theirs.say("Theirs.")
        await theirs.end()
        await reader.end()
    assert reader.shown == ["Theirs."]


async def test_of_two_who_begin_the_same_conversation_each_hears_only_their_own_events(site):
    anns, bobs = await site.post(), await site.post(who=BOB)
    run = await site.take()
    run.say("For Ann.")
    run.emit(TurnEnded, person=BOB.person, seq=0, epoch=9, outcome="failed", code="not_found")
    await run.end()
    assert ((await bobs.end())["code"], bobs.shown) == ("not_found", [])
    assert ((await anns.end())["type"], anns.shown) == ("RUN_FINISHED", ["For Ann."])


async def test_a_guest_keeps_the_conversation_on_signing_in_and_the_guest_token_sees_no_more(site):
    await answered(site, "gloves", who=GUEST)
    proof = {"Shophand-Guest": site.token(GUEST)}
    assert (await site.refusal("GET", "/v1/conversations/c1"))[0] == 404
    await site.post(body("my orders", turn="t2"), headers=proof)
    run = await site.take()
    assert run.request.actor == Actor(id="ann", former_guest="g1")
    await run.end()
    assert len((await site.get("/v1/conversations", headers=proof))["conversations"]) == 1
    assert len((await site.get("/v1/conversations/c1", headers=proof))["turns"]) == 2
    assert [turn["id"] for turn in (await site.get("/v1/conversations/c1", GUEST))["turns"]] == ["t1"]
    assert (await site.refusal("GET", "/v1/conversations/c1/turns/t2/events", GUEST))[0] == 404


async def test_only_a_guests_own_token_proves_having_been_that_guest(site):
    for proof in ("g1", site.token(BOB)):
        assert (await site.refusal("GET", "/v1/me", headers={"Shophand-Guest": proof}))[0] == 401
    me = await site.get("/v1/me", headers={"Shophand-Guest": site.token(GUEST, seconds=-1)})
    assert me["actor"]["former_guest"] is None


async def test_a_follower_gets_the_history_the_running_turn_and_turns_that_nobody_posted(site):
    first = await answered(site, "one", "t1")
    second = await site.begin("two", "t2")
    second.say("Half")
    reader = await (await site.follow()).sees("Half")
    second.say(" and half.")
    await second.end()
    # The agent answers a repeated turn from its record, which is no news to a follower.
    first.emit(TurnStarted, epoch=50, seq=0, parts=list(first.parts.values()))
    first.emit(TurnEnded, epoch=50, seq=1, outcome="answered", parts=list(first.parts.values()))
    reported = ChangeReported(id="t3", shop="demo", conversation="c1", actor=ANN, change="ch1")
    third = await Run(site.runtime, reported).begin()
    third.emit(TextStreamed, person=BOB.person, part="x", text="Not hers")
    third.seq -= 1
    third.show(Card(kind="change", status="applied"))
    await third.end()
    await reader.until(lambda: reader.types.count("RUN_FINISHED") == 3)
    card = {"card": {"kind": "change", "status": "applied"}, "complete": True}
    assert reader.shown == ["one", "About one.", "two", "Half and half.", card]


async def test_a_follower_is_cut_off_when_its_token_expires(settings):
    async with running(settings, heartbeat=0.05) as site:
        await answered(site)
        reader = await site.follow(site.token(seconds=3))
        await reader.end()
        assert await reader.next() is None
