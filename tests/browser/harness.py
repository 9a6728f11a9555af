"""A person at a real Chromium, and a whole Shophand for them to use."""

import asyncio
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from shophand import tokens
from shophand.clock import new_id
from shophand.identity import Actor
from shophand_cli.stack import embedded
from shophand_evals.standin import Demo, Scripted, StandIn
from tests.support.node import npm_install

WEB = Path(__file__).parents[2] / "services/shophand_gateway/web"
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}
HOSTILE = '<img src=x onerror="window.broken=1"><a href="javascript:window.broken=1">press</a>'

# A shop's page on another origin, with a strict policy and styles that would wreck a careless widget.
_HOST_PAGE = """<!doctype html><html lang="en"><title>A shop</title><link rel="stylesheet" href="/site.css">
<meta name="viewport" content="width=device-width"><main><h1>A shop</h1></main>
<shophand-chat></shophand-chat><script src="{gateway}/widget.js" async></script></html>"""
_HOST_CSS = "html { font: 62.5% sans-serif } body { text-transform: uppercase } button, p { display: none }"
_HOST_POLICY = "default-src 'self' {gateway}; img-src {gateway} data:; require-trusted-types-for 'script'"


@cache
def _axe():
    npm_install(WEB)
    return (WEB / "node_modules/axe-core/axe.min.js").read_text()


class Visitor:
    """One tab. `faults` holds script errors and policy violations, and `outside` requests to other hosts."""

    def __init__(self, page):
        self.page, self.faults, self.outside = page, [], []
        self.log = page.get_by_role("log")
        self.message = page.get_by_role("textbox", name="Message").or_(page.get_by_label("Сообщение"))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.faults.append(line.text))
        page.on("request", lambda it: "//127.0.0.1:" in it.url or self.outside.append(it.url))

    def button(self, name, **options):
        return self.page.get_by_role("button", name=name, **options)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    def card(self, kind):
        return self.page.locator(f"[data-card={kind}]").last

    async def sees(self, text):
        await expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    async def open_chat(self, url, token=None):
        await self.page.goto(url)
        await self.page.evaluate("() => customElements.whenDefined('shophand-chat').then(() => {})")
        if token:
            await self.widget("(chat, token) => chat.setAttribute('token', token)", token)
        await self.page.locator("[part=launcher]").click()
        await expect(self.message).to_be_visible()

    async def widget(self, script, argument=None):
        return await self.page.locator("shophand-chat").evaluate(script, argument)

    async def open_console(self, url, token):
        await self.page.goto(f"{url}/console")
        await self.page.get_by_label("Staff token").fill(token)
        await self.page.keyboard.press("Enter")

    async def send(self, text):
        await self.message.fill(text)
        await self.message.press("Enter")
        await expect(self.message).to_have_value("")

    async def idle(self):
        await expect(self.page.locator("[data-progress]")).to_have_count(0)

    async def ask(self, text):
        await self.send(text)
        await self.idle()

    async def barriers(self):
        """What axe-core finds, and whether the page is wider than the screen."""
        if not await self.page.evaluate("() => 'axe' in window"):
            await self.page.evaluate(_axe())
        return await self.page.evaluate("""async () => {
            const {violations} = await axe.run({resultTypes: ["violations"], preload: false});
            const found = violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`));
            return document.documentElement.scrollWidth > innerWidth ? [...found, "too wide"] : found;
        }""")


class Shop:
    def __init__(self, stack, model, page_url):
        self.url, self.settings, self.runtime = stack.url, stack.settings, stack.runtime
        self.model, self.page_url = model, page_url

    def token(self, name=None, **claims):
        return tokens.sign(self.settings.gateway, "demo", Actor(id=name or new_id(), **claims))

    def staff(self, *permissions):
        return self.token(role="staff", permissions=permissions or ("*",))

    def script(self, *steps):
        """The model follows these steps. Memory is still extracted by the demo's rules."""
        scripted, demo = Scripted(*steps), Demo()
        self.model.driver = lambda prompt: (demo if prompt.schema else scripted)(prompt)


@asynccontextmanager
async def host_page(gateway):
    """Serves a shop's own page, and gives its address. `gateway()` is asked at each request."""

    async def page(_):
        policy = {"Content-Security-Policy": _HOST_POLICY.format(gateway=gateway())}
        html = _HOST_PAGE.format(gateway=gateway())
        return web.Response(text=html, content_type="text/html", headers=policy)

    async def styles(_):
        return web.Response(text=_HOST_CSS, content_type="text/css")

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/site.css", styles)])
    async with TestServer(app, host="127.0.0.1") as server:
        yield f"http://127.0.0.1:{server.port}"


@asynccontextmanager
async def running_shop(settings, catalog=None):
    """Every service, with the demo driver behind a stand-in that a test can script."""
    async with StandIn(Demo()) as model, host_page(lambda: stack.url) as page_url:
        gateway = {"origins": [page_url], "link_hosts": ["help.example"]}
        settings = settings.changed(model={"base_url": model.url}, gateway=gateway)
        async with embedded(settings, catalog=catalog) as stack:
            yield Shop(stack, model, page_url)


def gates(count):
    """Events that hold a scripted answer at a chosen word."""
    return [asyncio.Event() for _ in range(count)]
