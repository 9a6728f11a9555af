"""The HTTP server: admits a request, asks the driver, and sends its answer."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Self

from aiohttp import web

from shophand_evals.standin.cache import Accounts, Lookup, PromptCache
from shophand_evals.standin.delivery import error_response, send_whole, sleep_until, stream
from shophand_evals.standin.drivers import Driver, answer
from shophand_evals.standin.messages import read_messages, read_system
from shophand_evals.standin.parameters import check_parameters
from shophand_evals.standin.platforms import ROUTES, framing_for, read_request
from shophand_evals.standin.prefixes import pieces_of
from shophand_evals.standin.prompt import Prompt
from shophand_evals.standin.rejection import Rejected
from shophand_evals.standin.rendering import Rendering
from shophand_evals.standin.replies import HttpError, Reply
from shophand_evals.standin.schemas import check_tools
from shophand_evals.standin.signatures import Signer

_MOST_BYTES = 32 * 1024 * 1024
_log = logging.getLogger(__name__)


class StandIn:
    """Serves the Messages API at `url`, on loopback, while its `async with` block runs.

    With `record`, accepted requests are kept in `prompts`, and a driver's first exception is raised when
    the block ends, so that an assertion inside a driver fails its test. `clock` times the cache.
    """

    def __init__(
        self,
        driver: Driver,
        port: int = 0,
        record: bool = True,
        context_window: int = 1_000_000,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.driver = driver
        self.context_window = context_window
        self.url = ""
        self.prompts: list[Prompt] = []
        self.rejections: list[str] = []
        self.accounts = Accounts()
        self._port = port
        self._record = record
        self._cache = PromptCache(clock)
        self._driver_failure: Exception | None = None

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=_MOST_BYTES)
        app.add_routes([web.post(route, self._serve) for route in ROUTES])
        # A held stream must end when its client leaves, and must not keep the server from stopping.
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=2048).start()
        except OSError:
            await self._runner.cleanup()
            raise
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
        if self._driver_failure:
            raise self._driver_failure

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        arrived = asyncio.get_running_loop().time()
        try:
            prompt, signer, lookup = await self._admit(request)
            if self._record:
                self.prompts.append(prompt)
            warms_only = prompt.body["max_tokens"] == 0
            reply = Reply(stop_reason="max_tokens") if warms_only else await answer(self.driver, prompt)
            if isinstance(reply, HttpError):
                return error_response(reply)
            rendering = Rendering(reply, prompt, lookup.usage, signer)
        except Rejected as rejection:
            self.rejections.append(str(rejection))
            return error_response(HttpError(rejection.status, rejection.type, str(rejection)))
        except ConnectionError:
            raise
        except Exception as failure:
            _log.exception("The stand-in's driver failed")
            if self._record:
                self._driver_failure = self._driver_failure or failure
            message = f"The stand-in's driver failed: {failure!r}"
            return error_response(HttpError(500, "api_error", message, {"x-should-retry": "false"}))

        begins = arrived + reply.first_token_delay
        await sleep_until(begins)
        self._cache.settle(lookup, self.accounts)
        self.accounts.output += rendering.output_tokens
        if prompt.body.get("stream"):
            return await stream(
                request, rendering, framing_for(request.match_info), begins, reply.delta_delay
            )
        return await send_whole(request, rendering, reply.delta_delay)

    async def _admit(self, request: web.Request) -> tuple[Prompt, Signer, Lookup]:
        """Raises `Rejected` where the real API would refuse the request."""
        try:
            body, betas = read_request(await request.read(), request.match_info, request.headers)
            check_parameters(body, betas)
            check_tools(body)
            prompt = Prompt(body, read_messages(body, betas), request.path, request.headers)
            pieces = pieces_of(body.get("tools", []), read_system(body), prompt.messages)
            if pieces[-1].total > self.context_window:
                raise Rejected(
                    f"prompt is too long: {pieces[-1].total} tokens > {self.context_window} maximum"
                )
            return prompt, Signer(body, pieces), self._cache.look_up(prompt, pieces)
        except web.HTTPRequestEntityTooLarge as error:
            raise Rejected("Request exceeds the maximum size of 32 MB", 413, "request_too_large") from error
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            # The rules name what is missing or unknown; a value of the wrong type trips over them instead.
            raise Rejected(f"A field has the wrong type or is nested too deeply: {error}") from error
