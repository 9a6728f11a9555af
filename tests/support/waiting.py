import asyncio
import inspect


async def eventually(condition, seconds=30, pause=0.01):
    """Wait until `condition()`, which may be async, is truthy, and return its value."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
            await asyncio.sleep(pause)
