"""Reads what the person types without blocking the loop, on which the services may be running."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager


def typed_lines() -> AsyncIterator[str]:
    """Until Ctrl-D, Ctrl-C on an empty line, or the end of the input."""
    return _edited() if sys.stdin.isatty() else _piped()


def above_prompt() -> AbstractAsyncContextManager[None]:
    """What is printed within the block goes above the line that is being typed."""
    from prompt_toolkit.application import in_terminal

    return in_terminal()


async def _edited() -> AsyncIterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(
        [("bold ansicyan", "\nyou> ")], output=create_output(sys.stderr), interrupt_exception=InterruptedError
    )
    while True:
        try:
            yield await session.prompt_async(handle_sigint=False)
        except InterruptedError:
            if not session.default_buffer.text:
                return
        except EOFError:
            return


async def _piped() -> AsyncIterator[str]:
    # A reader of its own, on a daemon thread: a read that is waiting must not keep the process from ending.
    stream = open(sys.stdin.fileno(), errors="replace", closefd=False)  # noqa: ASYNC230, SIM115

    def read(into: Future[str]) -> None:
        if into.set_running_or_notify_cancel():
            into.set_result(stream.readline())

    while True:
        reading: Future[str] = Future()
        threading.Thread(target=read, args=[reading], daemon=True).start()
        if not (line := await asyncio.wrap_future(reading)):
            return
        yield line
