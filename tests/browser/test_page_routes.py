"""What the pages are served with and the routes made for them. No browser is needed."""

import gzip
import re
from pathlib import Path

from shophand.events.audit import AUDIT
from shophand.identity import Actor
from shophand_adapters.builtin import demo
from shophand_gateway.app import STATIC
from shophand_gateway.context import DevInfo
from tests.gateway.harness import ANN, running
from tests.support.waiting import eventually

READER = Actor(id="reader", role="staff", permissions=("conversations",))


async def test_the_widget_is_served_gzipped_in_under_60_kb(settings):
    async with running(settings) as site:
        response = await site.call("GET", "/widget.js", None, auto_decompress=False)
        sent = await response.read()
        assert len(sent) < 60_000
        assert gzip.decompress(sent) == (STATIC / "widget.js").read_bytes()
        again = await site.call("GET", "/widget.js", None, {"If-None-Match": response.headers["ETag"]})
        assert again.status == 304


def test_every_demo_product_has_a_picture():
    data = "".join(file.read_text() for file in Path(demo.__file__).parent.rglob("*.yaml"))
    named = set(re.findall(r"\bicon: ([\w-]+)", data))
    assert named == {file.stem for file in (STATIC / "shop/images").iterdir()} != set()


async def test_outside_dev_there_is_a_console_and_no_demo(settings):
    async with running(settings) as site:
        console = await site.call("GET", "/console", None)
        policy = console.headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert 'data-demo="false"' in await console.text()
        own = {"Origin": site.gateway.url}
        assert (await site.refusal("POST", "/v1/demo-tokens", None, own, json={"role": "staff"}))[0] == 404
        for path in ("/", "/product", "/checkout"):
            assert (await site.refusal("GET", path, None))[0] == 404


async def test_under_dev_only_our_own_origin_gets_a_demo_token(settings):
    listed, asked = "https://shop.example", {"role": "shopper"}
    async with running(settings, DevInfo("demo", demo=True), origins=[listed]) as site:
        for headers in ({}, {"Origin": listed}, {"Origin": "null"}):
            assert (await site.refusal("POST", "/v1/demo-tokens", None, headers, json=asked))[0] == 403
        given = await site.call("POST", "/v1/demo-tokens", None, {"Origin": site.gateway.url}, json=asked)
        assert (await site.get("/v1/me", (await given.json())["token"]))["person"] == "shopper:demo"


async def test_nobody_gets_a_demo_token_for_a_shop_on_a_real_backend(settings):
    real = settings.changed(
        adapters={"builtin": {}, "ours": {"backend": "http"}},
        shops={"demo": {"adapters": ["ours", "builtin"]}},
    )
    async with running(real, DevInfo("demo", demo=True)) as site:
        own = {"Origin": site.gateway.url}
        assert (await site.refusal("POST", "/v1/demo-tokens", None, own, json={"role": "staff"}))[0] == 403
        assert 'data-demo="false"' in await (await site.call("GET", "/console", None)).text()


async def test_a_reader_sees_this_shops_shoppers_only_and_leaves_a_record(settings):
    async with running(settings.changed(shops={"demo": {}, "other": {}})) as site:
        audit = []
        site.runtime.bus.listen(AUDIT, audit.append)
        await site.begin(conversation="anns", who=ANN)
        await site.begin(conversation="colleagues", who=Actor(id="boss", role="staff"))
        await site.begin(conversation="other-shops", shop="other")
        assert [it["id"] for it in (await site.get("/v1/transcripts", READER))["conversations"]] == ["anns"]
        for hidden in ("colleagues", "other-shops"):
            assert (await site.refusal("GET", f"/v1/transcripts/{hidden}", READER))[0] == 404
        seller = READER.model_copy(update={"seller": "acme"})
        assert (await site.refusal("GET", "/v1/transcripts/anns", seller))[0] == 403
        assert len((await site.get("/v1/transcripts/anns", READER))["turns"]) == 1
        await eventually(lambda: len(audit) == 2)
        assert (audit[1].person, audit[1].conversation) == ("staff:reader", "anns")
