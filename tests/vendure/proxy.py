"""Stands between the adapter and Vendure on loopback, to hold back or spoil chosen answers."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer

_PASSED_ON = ("content-type", "authorization", "vendure-token", "vendure-auth-token", "cookie", "set-cookie")


def _passed_on(headers):
    return [(name, value) for name, value in headers.items() if name.lower() in _PASSED_ON]


class Proxy:
    def __init__(self, http, target):
        self._http, self._target = http, target
        self._turn = asyncio.Lock()  # This Vendure's database has one connection, for all transactions.
        self._rules = []
        self.release = asyncio.Event()
        self.bodies, self.held, self.tokens = [], [], set()

    def hold(self, word, *, before=False):
        """Hold the next request with this word in it until `release`: its answer, or the request itself."""
        self._rules.append((word, "request" if before else "answer"))

    def answer(self, word, response):
        """Vendure gets the next request with this word in it, and the adapter gets this answer."""
        self._rules.append((word, response))

    def count(self, word):
        return sum(word in body for body in self.bodies)

    async def handle(self, request):
        body = await request.text()
        word, rule = next((it for it in self._rules if it[0] in body), (None, None))
        if word:
            self._rules.remove((word, rule))
        if rule == "request":
            await self._wait(word)
        url, headers = self._target + request.path, _passed_on(request.headers)
        async with self._turn, self._http.post(url, data=body, headers=headers) as sent:
            answer = web.Response(
                status=sent.status, body=await sent.read(), headers=_passed_on(sent.headers)
            )
        self.bodies.append(body)
        self.tokens |= set(sent.headers.getall("vendure-auth-token", ()))
        if rule == "answer":
            await self._wait(word)
        return rule if isinstance(rule, web.Response) else answer

    async def _wait(self, word):
        self.held.append(word)
        await self.release.wait()


@asynccontextmanager
async def open_proxy(target):
    connector = aiohttp.TCPConnector(force_close=True)
    async with aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar()) as http:
        proxy, app = Proxy(http, target), web.Application()
        app.router.add_post("/{api}", proxy.handle)
        async with TestServer(app, host="127.0.0.1") as server:
            proxy.url = str(server.make_url("")).rstrip("/")
            try:
                yield proxy
            finally:
                proxy.release.set()
