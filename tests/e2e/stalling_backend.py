"""The built-in shop, able to stop dead between a cart write and its answer.

When the file `stall` is in the folder `STALL_FOLDER`, the next write is made, the file is renamed `stalled`,
and the answer waits until that is removed.
"""

import asyncio
import os
from contextlib import asynccontextmanager
from pathlib import Path

from shophand.backend.cart import Carts
from shophand_adapters.builtin.backend import BuiltinShop


def install(folder):
    """The variables with which a process finds this backend under the name `stalling`."""
    package = folder / "stalling-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: stalling\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[shophand.backends]\nstalling = stalling_backend:Stalling\n")
    return {"PYTHONPATH": f"{folder}{os.pathsep}{Path(__file__).parent}", "STALL_FOLDER": str(folder)}


class Stalling(BuiltinShop):
    @classmethod
    @asynccontextmanager
    async def open(cls, options, store):
        folder = Path(os.environ["STALL_FOLDER"])
        async with BuiltinShop.open(options, store) as capabilities:
            [carts] = [capability for capability in capabilities if isinstance(capability, Carts)]
            write = carts.set_line

            async def set_line(caller, line):
                answer = await write(caller, line)
                if (folder / "stall").exists():
                    (folder / "stall").rename(folder / "stalled")
                    while (folder / "stalled").exists():  # noqa: ASYNC110 - another process removes it
                        await asyncio.sleep(0.01)
                return answer

            carts.set_line = set_line
            yield capabilities
