"""Runs a command's coroutine on uvloop, and turns Ctrl-C and SIGTERM into its cancellation."""

import gc
import linecache
import os
import signal
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import typer

T = TypeVar("T")

# Wrappers such as `timeout` deliver one signal twice, which is not a person insisting.
_REPEAT_SECONDS = 1
_M_ARENA_MAX = -8
_blocking = False


def run(main: Coroutine[Any, Any, T], *, until_stopped: bool = False) -> T:
    """Run `main`. A signal cancels it and lets it clean up; a later one ends the process at once.

    After a signal the exit status is 128 plus its number, or 0 if that is how the command is meant to end.
    """
    import asyncio

    import uvloop

    if until_stopped:
        _use_one_heap()
    signalled: list[tuple[int, float]] = []

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def stop(number: int, _frame: object) -> None:
            if signalled:
                if time.monotonic() - signalled[0][1] > _REPEAT_SECONDS:
                    os._exit(128 + number)  # Our children are tethered, and stop by themselves.
                return
            signalled.append((number, time.monotonic()))
            loop.call_soon_threadsafe(task.cancel)
            if _blocking:
                raise asyncio.CancelledError

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        return await main

    try:
        return uvloop.run(guarded())
    except asyncio.CancelledError:
        if not signalled:
            raise
        raise typer.Exit(0 if until_stopped else 128 + signalled[0][0]) from None


def _use_one_heap() -> None:
    """Call before threads start. glibc gives each a heap that never shrinks, yet they run one at a time."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def settle_in() -> None:
    """Call once a server is ready. A full collection then no longer stops it to walk through its modules."""
    linecache.clearcache()  # Source files, which were read for the docstrings of fields.
    gc.freeze()
    gc.set_threshold(5000, 5, 5)  # Collections are cheap now, and finished turns must not pile up.


@contextmanager
def interruptible() -> Iterator[None]:
    """Under `run`, let a signal cancel code that blocks the loop, such as waiting for a server to start."""
    global _blocking
    _blocking = True
    try:
        yield
    finally:
        _blocking = False


@contextmanager
def on_ctrl_c(react: Callable[[], object]) -> Iterator[None]:
    """Within the block, the first Ctrl-C calls `react` on the loop. A second one ends the command."""
    import asyncio

    loop = asyncio.get_running_loop()

    def once(_number: int, _frame: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(react)

    usual = signal.signal(signal.SIGINT, once)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
