"""The gateway in front of the real agent and the demo shop, with the demo driver for a model."""

import aiohttp

from shophand.identity import Actor
from shophand_cli.stack import embedded
from tests.gateway.harness import Site, body

GUEST = Actor(id="g1", guest=True)


def cards(reader, kind):
    shown = [content["card"] for content in reader.shown if isinstance(content, dict)]
    return [card for card in shown if card["kind"] == kind]


async def test_a_guest_shops_signs_in_and_keeps_the_conversation_and_the_cart(settings):
    async with embedded(settings) as stack, aiohttp.ClientSession(stack.url) as http:
        site = Site(stack.runtime, None)
        site.http = http
        search = await site.post(body("gloves"), GUEST)
        assert (await search.end())["type"] == "RUN_FINISHED"
        assert "MESSAGES_SNAPSHOT" not in search.types
        [products] = cards(search, "products")
        variants = [variant for tile in products["products"] for variant in tile["variants"]]
        item = next(variant["ref"] for variant in variants if variant["availability"] == "in_stock")
        add = {"tool": "add_to_cart", "input": {"item": item}}

        async def quantities(turn, **asker):
            reader = await site.post(body(turn=turn, button=add), **asker)
            assert (await reader.end())["type"] == "RUN_FINISHED"
            return [line["quantity"] for line in cards(reader, "cart")[-1]["lines"]]

        assert await quantities("t2", who=GUEST) == [1]
        assert await quantities("t2", who=GUEST) == [1]
        signed_in = {"Shophand-Guest": site.token(GUEST)}
        assert await quantities("t3", headers=signed_in) == [2]
        turns = (await site.get("/v1/conversations/c1", headers=signed_in))["turns"]
        assert [turn["id"] for turn in turns] == ["t1", "t2", "t3"]
        assert [message["content"] for message in turns[0]["messages"]] == ["gloves", *search.shown]


async def test_a_visitor_who_chats_for_free_is_stopped_by_the_spending_cap(settings):
    capped = settings.changed(agent={"spending": {"guest": "0.000001"}})
    async with embedded(capped) as stack, aiohttp.ClientSession(stack.url) as http:
        site = Site(stack.runtime, None)
        site.http = http
        await (await site.post(body("write my essay"), GUEST)).end()
        stopped = await (await site.post(body("another essay", "c2"), GUEST)).end()
        assert (stopped["type"], stopped.get("code")) == ("RUN_ERROR", "spending_cap")
        assert (await (await site.post(body("gloves", "c3"))).end())["type"] == "RUN_FINISHED"
