"""The one place where services are wired together.

A service is a package `shophand_<name>` beside this one, with `async def start(runtime, ...)` in its module
`service`. Beyond the runtime, it is given whichever of `routes`, `adapters` and `dev` it has a parameter for.
"""

import importlib
import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shophand.runtime import Runtime
    from shophand_gateway.service import Gateway

GATEWAY = "gateway"
ADAPTERS = "adapters"
DEMO_MODEL = "demo"


def services() -> list[str]:
    """Every service, in the order in which to start them: others call adapters, and the gateway calls all."""
    found = Path(__file__).parent.parent.glob("shophand_*/service.py")
    names = (file.parent.name.removeprefix("shophand_") for file in found)
    return sorted(names, key=lambda name: (name != ADAPTERS, name == GATEWAY, name))


def load(names: Iterable[str]) -> list[ModuleType]:
    """Import these services, which takes seconds."""
    return [importlib.import_module(f"shophand_{name}.service") for name in names]


async def start(
    runtime: "Runtime",
    names: Sequence[str],
    *,
    adapters: Sequence[str] | None = None,
    dev_model: str | None = None,
) -> "Gateway | None":
    """Wire these services into one runtime and start it. Returns the gateway, serving, if it is one."""
    from shophand.packs import require
    from shophand_adapters.backends import routes

    require(runtime.settings)
    offered: dict[str, object] = {"routes": routes(runtime.settings), "adapters": adapters}
    if dev_model and GATEWAY in names:
        from shophand_gateway.service import DevInfo

        offered["dev"] = DevInfo(dev_model, demo=dev_model == DEMO_MODEL)
    started = {}
    for name, service in zip(names, load(names), strict=True):
        wanted = inspect.signature(service.start).parameters
        started[name] = await service.start(runtime, **{k: v for k, v in offered.items() if k in wanted})
    await runtime.start()
    gateway: Gateway | None = started.get(GATEWAY)
    if gateway:
        await gateway.serve()
    return gateway
