"""The built-in shop, failing in the way that the file `FLAKY_MODE` names for as long as it exists."""

import asyncio
import os
import random
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from shophand.backend.contract import OPERATIONS
from shophand_adapters.builtin.backend import BuiltinShop

STALL_SECONDS = 6


def install(folder):
    """The variables with which a process finds this backend under the name `flaky`."""
    package = folder / "flaky-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: flaky\nVersion: 1\n")
    (package / "entry_points.txt").write_text(f"[shophand.backends]\nflaky = {__name__}:Flaky\n")
    paths = (folder, Path(__file__).parents[2], os.environ.get("PYTHONPATH"))
    return {
        "PYTHONPATH": os.pathsep.join(str(path) for path in paths if path),
        "FLAKY_MODE": str(folder / "mode"),
    }


def _mode():
    with suppress(FileNotFoundError):
        return Path(os.environ["FLAKY_MODE"]).read_text()


def _flaky(method, writes):
    async def call(caller, request):
        mode = _mode() if random.random() < (0.6 if writes else 0.2) else None
        if mode == "fails":
            raise ConnectionRefusedError
        if mode == "stalls" and random.random() < 0.5:
            await asyncio.sleep(STALL_SECONDS)
        answer = await method(caller, request)
        if mode == "stalls":
            await asyncio.sleep(STALL_SECONDS)
        if mode == "cuts" and writes:
            raise ConnectionResetError
        return answer

    return call


class Flaky(BuiltinShop):
    @classmethod
    @asynccontextmanager
    async def open(cls, options, store):
        async with super().open(options, store) as capabilities:
            for capability in capabilities:
                for operation in OPERATIONS.values():
                    if operation.capability == capability.capability:
                        method = getattr(capability, operation.method)
                        setattr(capability, operation.method, _flaky(method, operation.effect != "read"))
            yield capabilities
