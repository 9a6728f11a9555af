"""A delegate reads a lot, and the conversation grows only by its report."""

import asyncio

from shophand.backend.catalog import Review
from shophand_evals.standin import ByRound, Call, Reply, Wait
from tests.agent.stall import quantities, ref, search, stock, variant
from tests.support.agent import open_shop
from tests.support.waiting import eventually

REPORT = Reply(Call("report", {"answer": "They run small.", "confidence": "high"}))


def reviewed():
    listings = stock()
    listings[0].reviews = [Review(rating=4, text=f"Review {n}. " + "Runs small. " * 40) for n in range(60)]
    return listings


def research(prompt):
    return Reply(Call("research", {"question": "Do they run small?", "products": [ref(prompt, "gloves")]}))


def read_pages(prompt):
    product = prompt.text.split()[-1]
    return Reply(
        "Reading.", *(Call("read_reviews", {"product": product, "page": page}) for page in (1, 2, 3))
    )


def both(main, delegate):
    return lambda prompt: (delegate if "report" in prompt.tools else main)(prompt)


async def test_the_main_context_grows_only_by_the_report_and_progress_is_streamed(settings, model):
    model.driver = both(ByRound(search(), research, "Size up."), ByRound(read_pages, REPORT))
    async with open_shop(settings, model, listings=reviewed()) as shop:
        answer = await shop.ask("do the gloves run small?")
        (audited,) = await eventually(lambda: shop.audit)
    _, before, _, delegates, after = (len(str(prompt.messages)) for prompt in model.prompts)
    assert delegates > 15_000
    assert after - before < 600
    assert shop.result("research").data["answer"] == "They run small."
    assert answer.text == "Size up."
    assert "Reading reviews, page 3" in [event.text for event in answer.of("progress.made")]
    calls = [entry.details.get("delegate") for entry in audited.entries if entry.kind == "model_call"]
    assert (calls.count("researcher"), calls.count(None)) == (2, 3)


async def test_a_delegate_cannot_write_and_its_refs_are_not_valid_outside_it(settings, model):
    learnt = []

    def look(prompt):
        return Reply(Call("get_product", {"product": prompt.text.split()[-1]}))

    def misbehave(prompt):
        learnt.append(prompt.refs("v")[0])
        return Reply(Call("add_to_cart", {"item": learnt[0]}), Call("research", {"question": "again"}))

    def add_learnt(_):
        return Reply(Call("add_to_cart", {"item": learnt[0]}))

    model.driver = both(ByRound(search(), research, add_learnt, "No."), ByRound(look, misbehave, REPORT))
    many_sizes = stock()
    many_sizes[0].variants += [
        variant("9.99", Size=size).model_copy(update={"id": size}) for size in ("XL", "XXL")
    ]
    async with open_shop(settings, model, listings=many_sizes) as shop:
        await shop.ask("gloves")
        assert [result.data["refused"] for result in model.prompts[4].results[1:]] == ["unknown_tool"] * 2
        assert shop.result("add_to_cart").data["refused"] == "bad_ref"
        assert await quantities(shop) == {}


async def test_past_its_tokens_a_delegate_must_answer(settings, model):
    model.driver = both(
        ByRound(search(), research, "OK."), lambda p: read_pages(p) if p.may_call else "Small."
    )
    async with open_shop(
        settings.changed(agent={"delegates": {"tokens": 3000}}), model, listings=reviewed()
    ) as shop:
        await shop.ask("gloves")
    assert shop.result("research").data == {"answer": "Small.", "confidence": "low"}
    assert sum("report" in prompt.tools for prompt in model.prompts) == 3


async def test_a_delegate_that_times_out_says_what_to_do_next(settings, model):
    model.driver = both(ByRound(search(), research, "Unsure."), lambda _: Reply(Wait(asyncio.Event())))
    async with open_shop(
        settings.changed(agent={"delegates": {"seconds": 0.2}}), model, listings=stock()
    ) as shop:
        assert (await shop.ask("gloves")).text == "Unsure."
    assert shop.result("research").data["refused"] == "timed_out"
    assert "your own tools" in shop.result("research").text


async def test_delegates_that_run_at_once_share_the_conversations_cap(settings, model):
    def ten_at_once(prompt):
        asked = {"question": "Do they run small?", "products": [ref(prompt, "gloves")]}
        return Reply(*(Call("research", asked) for _ in range(10)))

    model.driver = both(ByRound(search(), ten_at_once, "Unsure."), lambda _: Reply(Wait(asyncio.Event())))
    # Each call may write 4,096 tokens, which cost four cents.
    limits = {"spending": {"conversation": "0.20"}, "delegates": {"seconds": 1}}
    async with open_shop(settings.changed(agent=limits), model, listings=stock()) as shop:
        assert (await shop.ask("gloves")).text == "Unsure."
    refusals = [result.data["refused"] for result in model.prompts[-1].results[-10:]]
    assert 6 <= refusals.count("conversation_cap") < 10
