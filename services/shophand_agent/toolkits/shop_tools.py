"""The shop's own tools, as its settings describe them. Only those marked read-only run without approval."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import ValidationError, create_model

from shophand.backend.shop_tools import PERMISSION, AllowList, ArgumentType, ShopTool, ShopTools, ToolCall
from shophand.changes.kinds.shop_tools import SHOPPER_TOOL, STAFF_TOOL
from shophand.errors import SetupError, explain
from shophand.settings import Settings
from shophand_agent.context import ToolContext
from shophand_agent.refs import Ref, RefTo
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import STAGING, stage
from shophand_agent.toolkits.orders import ORDER
from shophand_agent.toolkits.products import PRODUCT
from shophand_agent.tools import Args, Tool, Toolkit
from shophand_agent.words import Line

_ASKING = Line("Asking the shop's systems", "Спрашиваю у систем магазина")
_REFS: dict[ArgumentType, Any] = {
    "product": Annotated[Ref, RefTo(PRODUCT)],
    "order": Annotated[Ref, RefTo(ORDER)],
}
_STAGED = " This only stages the call: a person must approve it."


def _tool(name: str, described: ShopTool) -> Tool:
    takes: type[Args] = create_model(name, __base__=Args, **described.fields(_REFS))

    async def handler(turn: ToolContext, args: Args) -> Result:
        given = {takes.model_fields[field].alias: value for field, value in args if value is not None}
        arguments = {key: value.id if isinstance(value, Ref) else value for key, value in given.items()}
        call = ToolCall.model_validate({"tool": name, "arguments": arguments})
        if described.read_only:
            return Result({"result": (await turn.call(ShopTools.read, call)).result})
        return await stage(turn, STAFF_TOOL if turn.actor.role == "staff" else SHOPPER_TOOL, call)

    reads = described.read_only
    return Tool(
        name=name,
        description=" ".join(described.description.split()) + ("" if reads else _STAGED),
        input=takes,
        handler=handler,
        effect="read" if reads else "write",
        roles=described.roles,
        needs=(described.capability,),
        permission=described.permission or PERMISSION,
        signed_in=bool(described.person_argument) or not reads,
        progress=_ASKING if reads else STAGING,
        button=False,
        draft=None,
    )


def _mounted(settings: Settings, shop: str) -> Iterator[Tool]:
    adapters = [name for name in settings.shops[shop].adapters if settings.adapters[name].backend == "mcp"]
    if len(adapters) > 1:
        raise SetupError(f"Shop {shop} has {len(adapters)} mcp adapters. Give one of them several servers.")
    for adapter in adapters:
        try:
            allowed = AllowList.model_validate(settings.adapters[adapter].options)
        except ValidationError as error:
            raise SetupError(f"Bad setting: adapters.{adapter}.options: {explain(error)}") from None
        yield from (_tool(name, described) for name, described in allowed.tools.items())


SHOP_TOOLS = Toolkit([], from_settings=_mounted)
