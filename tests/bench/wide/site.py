"""A shop on Kafka with a process for every service, and a client for each of its interfaces."""

import asyncio
import gc
import json
import math
import shutil
import statistics
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager
from tempfile import TemporaryDirectory

import aiohttp
from playwright.async_api import async_playwright

from shophand import tokens
from shophand.backend.client import BackendClient
from shophand.clock import new_id
from shophand.settings import Settings, load_settings
from shophand.settings.agent import SpendingSettings
from shophand.settings.gateway import RateLimits
from shophand.store import open_store
from shophand_adapters.backends import routes
from shophand_adapters.builtin.listings import load_catalog
from shophand_cli import wiring
from shophand_evals.standin import ByRound, Call, Reply
from tests.bench.wide.goods import catalog
from tests.browser.conftest import ONLY_LOOPBACK
from tests.browser.harness import DESKTOP, host_page
from tests.e2e.harness import database_of
from tests.gateway.harness import body
from tests.support.agent import ANN, BOSS, Shop
from tests.support.processes import cluster, stand_in
from tests.support.servers import runtime_for

PACKS = ("travel", "telecom", "ticketing")
"""Each has a shop of the same name, beside the retail shop `demo`."""

_PAINTED = """async ([selector, count]) => {
    const root = () => document.querySelector("shophand-chat")?.shadowRoot ?? document;
    while (root().querySelectorAll(selector).length < count) await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""


class Scripts(dict):
    """The model follows the script that a message's first word names, and finds nothing to remember."""

    def __call__(self, prompt):
        return '{"changes": []}' if prompt.schema else self[prompt.text.split()[0]](prompt)

    def message(self, *steps, text="Go on."):
        name = f"n{len(self)}"
        self[name] = ByRound(*steps)
        return f"{name} {text}"


class Site:
    def __init__(self, size, running, runtime, scripts, http, browser, page_url):
        self.size, self.url, self.settings, self.scripts = size, running.url, running.settings, scripts
        self.store, self.bus = runtime.store, runtime.bus
        self.topics = Shop(runtime, None)
        self.backend = BackendClient(runtime.bus, routes(runtime.settings))
        self.figures = {}
        self._http, self._browser, self._page_url, self._user = http, browser, page_url, running.user()

    async def time(self, feature, interface, work, before=None, runs=5):
        """`before` is not timed, and what it returns is given to `work`. A wrong or late answer gives NaN."""
        times = []
        try:
            for _ in range(runs):
                given = [await before()] if before else []
                began = time.perf_counter()
                await asyncio.wait_for(work(*given), 20)
                times.append((time.perf_counter() - began) * 1000)
        except (AssertionError, TimeoutError) as error:
            print(f"{feature}, {interface} failed: {error!r}", file=sys.stderr)
            times = [math.nan]
        self.figures[feature, interface] = statistics.median(times)
        print(f"{feature}, {interface}: {' '.join(f'{ms:.0f}' for ms in times)}", file=sys.stderr)

    def token(self, who, shop="demo"):
        return tokens.sign(self.settings.gateway, shop, who)

    @asynccontextmanager
    async def request(self, method, path, who=ANN, shop="demo", headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token(who, shop)}"} | (headers or {})
        async with self._http.request(method, self.url + path, headers=headers, **options) as response:
            assert response.ok, f"{path}: {await response.text()}"
            yield response

    async def read(self, *request, **options):
        async with self.request(*request, **options) as response:
            return await response.read()

    async def json(self, *request, **options):
        return json.loads(await self.read(*request, **options))

    async def time_get(self, feature, path, holds, who=ANN, **params):
        async def get():
            assert holds.encode() in (answer := await self.read("GET", path, who, params=params)), answer[
                :500
            ]

        await self.time(feature, "HTTP", get)

    async def turn(self, text="", who=ANN, conversation=None, shop="demo", **props):
        """The stream of a message, or of a `button`."""
        run = body(text, conversation or new_id(), new_id(), **props)
        stream = await self.read("POST", "/v1/turns", who, shop, json=run)
        assert b'"success"' in stream[-300:], stream[-500:]
        return stream

    async def use(self, tool, arguments=None, **where):
        """A turn in which the model calls one tool. Returns the data that it gets back."""
        told = []

        def close(prompt):
            told.append(prompt.results[-1])
            return "Done."

        await self.turn(self.scripts.message(Reply(Call(tool, arguments or {})), close), **where)
        assert "refused" not in told[0].data, told[0].text
        return told[0].data

    async def time_tool(self, feature, tool, arguments=None, **where):
        await self.time(f"Turn: {feature}", "HTTP", lambda: self.use(tool, arguments, **where))

    async def time_command(self, feature, *words, holds, through_gateway=True):
        kafka = self.settings.kafka
        servers = {"SHOPHAND_KAFKA__SERVERS": kafka.servers, "SHOPHAND_KAFKA__PREFIX": kafka.prefix}
        words += ("--url", self.url) if through_gateway else ()

        def run():
            printed = self._user.run(*words, env=database_of(self.settings) | servers).stdout
            assert holds in printed, printed[:500]

        await self.time(feature, "CLI", lambda: asyncio.to_thread(run), runs=3)

    async def time_console(self, feature, route, selector, count=1):
        async def visit(page):
            await page.goto(f"{self.url}/console#/{route}")
            await page.evaluate(_PAINTED, [selector, count])

        await self._time_page(feature, "console", visit, "sessionStorage", "staff", self.token(BOSS))

    async def time_widget(self, feature, conversation, selector, count=1, ask=None):
        """Opens the widget in a conversation of Ann's. With `ask`, only the answer to that is timed."""

        async def open_chat(page):
            await page.goto(self._page_url)
            await page.evaluate(
                """async (token) => {
                    await customElements.whenDefined("shophand-chat");
                    const chat = document.querySelector("shophand-chat");
                    chat.setAttribute("token", token);
                    chat.open();
                }""",
                self.token(ANN),
            )
            await page.evaluate(_PAINTED, [selector, count])

        async def answer(page):
            await page.evaluate("(text) => document.querySelector('shophand-chat').ask(text)", ask)
            await page.evaluate(_PAINTED, ["[role=log]:not(:has([data-progress]))", 1])

        kept = ("localStorage", f"{self.url}:demo:{ANN.person}:conversation", conversation)
        await self._time_page(feature, "widget", answer if ask else open_chat, *kept, ask and open_chat)

    async def _time_page(self, feature, interface, visit, storage, key, value, first=None):
        async def close_tabs():
            for context in self._browser.contexts:
                await context.close()

        async def new_tab():
            await close_tabs()
            page = await (await self._browser.new_context(viewport=DESKTOP)).new_page()
            await page.add_init_script(f"{storage}['shophand:{key}'] = {json.dumps(json.dumps(value))}")
            if first:
                await first(page)
            return page

        await self.time(feature, interface, visit, new_tab, runs=3)
        await close_tabs()


def _settings(page_url):
    """The defaults, but for the caps on one person's requests and spending."""
    given, name = load_settings(), f"bench_{new_id()[-12:]}"
    return Settings().changed(
        mongodb={"url": given.mongodb.url, "database": name},
        kafka={"servers": given.kafka.servers, "prefix": f"{name}.", "partitions": 1},
        shops={"demo": {"handoff": {"staffed": True}}} | {pack: {"packs": [pack]} for pack in PACKS},
        gateway={"origins": [page_url], "rate": dict.fromkeys(RateLimits.model_fields, 10**6)},
        agent={"spending": dict.fromkeys(SpendingSettings.model_fields, 10**6)},
    )


@asynccontextmanager
async def open_site(size):
    async with AsyncExitStack() as stack:
        enter, scripts = stack.enter_async_context, Scripts()
        page_url = await enter(host_page(lambda: running.url))
        settings = _settings(page_url)
        store = await enter(open_store(settings.mongodb))
        stack.push_async_callback(store.command, "dropDatabase")
        await load_catalog(store, "demo", catalog(size))
        model = stack.enter_context(stand_in(scripts, record=False))
        services = cluster(settings, stack.enter_context(TemporaryDirectory()), model.url, wiring.services())
        running = await asyncio.to_thread(stack.enter_context, services)
        runtime = await enter(runtime_for(running.settings, "bench"))
        chromium = (await enter(async_playwright())).chromium
        browser = await enter(
            await chromium.launch(executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK)
        )
        site = Site(size, running, runtime, scripts, await enter(aiohttp.ClientSession()), browser, page_url)
        await runtime.start()
        await site.turn(scripts.message("Hello."))
        gc.freeze()  # The stand-in shares this process, and a full collection would stall it.
        yield site
