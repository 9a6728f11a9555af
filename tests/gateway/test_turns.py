from shophand.cards import RepliesCard
from tests.gateway.harness import ANN, body, running


async def test_a_posted_turn_reaches_the_agent_and_its_answer_streams_back(either_bus):
    async with running(either_bus) as site:
        reader = await site.post(body("gloves", locale="ru", page={"kind": "search", "query": "gloves"}))
        run = await site.take()
        asked = run.request
        assert (asked.id, asked.conversation, asked.actor, asked.text) == ("t1", "c1", ANN, "gloves")
        assert (asked.locale, asked.page.query, asked.address) == ("ru", "gloves", None)
        run.progress("Searching")
        run.say("Here ")
        await reader.sees("Here ")
        run.say("they are.")
        run.show(RepliesCard(replies=["More"]))
        await run.end()
        assert (await reader.end())["outcome"] == {"type": "success"}
        assert await reader.next() is None
    assert reader.messages == {
        "t1/a": "Here they are.",
        "t1/k": {"card": {"kind": "replies", "replies": ["More"]}, "complete": True},
    }
    assert reader.types == [
        "RUN_STARTED",
        "CUSTOM",
        "TEXT_MESSAGE_START",
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_END",
        "ACTIVITY_SNAPSHOT",
        "RUN_FINISHED",
    ]
