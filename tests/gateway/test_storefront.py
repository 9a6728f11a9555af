"""The catalog and cart routes that a page calls without the agent."""

from shophand.switches import SWITCHES
from tests.gateway.harness import ANN
from tests.gateway.test_handoff import open_desk


async def test_the_switch_for_writes_also_stops_a_pages_own_cart_addition(settings):
    async with open_desk(settings, staffed=False) as desk:
        product = (await desk.get("/v1/products?query=trowel", ANN))["products"][0]
        await desk.runtime.store.of(SWITCHES, "demo").insert({"writes_off": True})
        await desk.runtime.switches.refresh()
        line = {"product_id": product["id"], "variant_id": product["variants"][0]["id"]}
        response = await desk.call("POST", "/v1/cart/lines", ANN, json=line, headers={"Idempotency-Key": "k"})
        assert (await response.json()).get("error", {}).get("code") == "switched_off"
        assert (await desk.get("/v1/cart", ANN))["lines"] == []
