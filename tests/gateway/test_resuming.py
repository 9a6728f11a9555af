"""A turn outlives its socket, its gateway and its agent process."""

from shophand.cards import CartCard, RepliesCard
from shophand.events.conversation import CartChanged, TextStreamed
from tests.gateway.harness import ANN, body, running
from tests.support.waiting import eventually

CARD = RepliesCard(replies=["More"])


async def test_a_client_that_loses_signal_catches_up_with_no_gap_or_repeat(site):
    reader = await site.post()
    run = await site.take()
    run.say("One, ")
    await reader.sees("One, ")
    reader.response.close()
    await eventually(lambda: site.gateway.context.hub.streams == 0)
    run.say("two, ")
    run.emit(CartChanged, cart=CartCard(lines=[]))
    await (await site.resume(reader)).until(lambda: reader.events[-1].get("name") == "cart")
    reader.response.close()
    run.say("three.")
    await run.end()
    await (await site.post(reader=reader)).end()
    assert reader.shown == ["One, two, three."]
    assert "MESSAGES_SNAPSHOT" not in reader.types


async def test_a_page_that_reloads_mid_answer_gets_the_conversation_and_the_rest(site):
    earlier = await site.begin("first", "t0")
    earlier.say("Before.")
    await earlier.end()
    run = await site.begin("second")
    run.progress("Long over")
    run.say("One, ")
    reader = await (await site.resume()).sees("One, ")
    run.say("two.")
    await run.end()
    await reader.end()
    assert reader.messages == {"t0": "first", "t0/a": "Before.", "t1": "second", "t1/a": "One, two."}
    assert "CUSTOM" not in reader.types


async def test_a_stream_closed_early_by_a_restart_resumes_on_a_process_started_since(kafka_settings):
    async with running(kafka_settings) as old:
        reader = await old.post()
        run = await old.take()
        run.say("One, ")
        await reader.sees("One, ")
        await old.gateway.stop()
        assert await reader.end() is None
        run.say("two, ")
        async with running(kafka_settings) as new:
            await eventually(lambda: len(list(new.gateway.context.hub.recent("c1"))) == 3)
            await (await new.resume(reader)).sees("One, two, ")
            run.say("three.")
            await run.end()
            assert (await reader.end())["type"] == "RUN_FINISHED"
    assert reader.shown == ["One, two, three."]
    assert "MESSAGES_SNAPSHOT" not in reader.types


async def test_a_turn_whose_events_are_no_longer_buffered_comes_from_the_record(settings):
    async with running(settings, buffer_bytes=1) as site:
        reader = await site.post()
        run = await site.take()
        run.say("One, ")
        await reader.sees("One, ")
        reader.response.close()
        run.say("two.")
        await run.end()
        assert site.gateway.context.hub.size == 0
        await (await site.resume(reader)).end()
    assert reader.shown == ["hello", "One, two."]


async def test_retracted_parts_leave_the_screen(site):
    reader = await site.post()
    run = await site.take()
    run.show(CARD, complete=False)
    run.say("Wrong")
    await reader.sees("Wrong")
    run.retract("k", "a")
    await reader.until(lambda: reader.shown == ["hello"])
    run.say("Right", "b")
    await run.end()
    await reader.end()
    assert reader.shown == ["hello", "Right"]


async def test_after_a_takeover_the_process_that_lost_the_turn_is_not_heard(site):
    reader = await site.post()
    run = await site.take()
    run.say("Stored.")
    run.say("Unsto", "b")
    await reader.sees("Unsto")
    lost = {"epoch": run.epoch, "seq": run.seq}
    await run.begin(keep=["a"])
    run.emit(TextStreamed, part="b", text="red.", **lost)
    run.seq -= 1
    run.say("Anew.", "b")
    await reader.sees("Anew.")
    assert reader.shown == ["hello", "Stored.", "Anew."]


async def test_text_pauses_at_a_lost_event_and_a_lost_ending_is_read_from_the_record(settings):
    async with running(settings, heartbeat=0.02) as site:
        reader = await site.post()
        run = await site.take()
        run.say("It is ")
        await reader.sees("It is ")
        run.say("not ", lost=True)
        run.say("safe.")
        run.progress("Still here")
        await reader.until(lambda: "CUSTOM" in reader.types)
        assert reader.shown == ["It is "]
        await run.end(lost=True)
        assert (await reader.end())["type"] == "RUN_FINISHED"
    assert reader.shown == ["It is not safe."]


async def test_a_second_message_hears_only_its_own_turn(site):
    first = await site.begin()
    reader = await site.post(body("and this", turn="t2"))
    first.say("For the first.")
    await first.end()
    second = await site.take()
    second.say("For the second.")
    await second.end()
    await reader.end()
    assert reader.messages == {"t2/a": "For the second."}


async def test_a_turn_that_nobody_has_heard_of_is_not_found(site):
    await site.begin(who=ANN)
    assert (await site.refusal("GET", "/v1/conversations/c1/turns/t9/events"))[:2] == (404, "not_found")
