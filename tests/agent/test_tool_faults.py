"""A bug in a tool ends no turn, and is not put down to the shop's system."""

import asyncio

from prometheus_client import REGISTRY

from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.tools import SHOPPER, Args, Presentation, Toolkit, tool
from shophand_evals.standin import Call, Reply
from tests.support.agent import open_shop
from tests.support.waiting import eventually


@tool(roles=SHOPPER)
async def faulty_read(turn: ToolContext, args: Args) -> Result:
    """Reads."""
    raise KeyError("secret words")


@tool(roles=SHOPPER, writes=True)
async def faulty_write(turn: ToolContext, args: Args) -> Result:
    """Writes."""
    raise IndexError


class Picked(Presentation):
    picks: list[str]


async def test_a_tools_own_fault_shows_in_the_audit_and_the_metrics(settings, model):
    drafted = asyncio.Event()

    async def draft(turn, fields):
        drafted.set()
        raise TypeError

    @tool(roles=SHOPPER, draft=draft)
    async def faulty_draft(turn: ToolContext, args: Picked) -> Result:
        """Shows."""
        return Result()

    toolkits = [Toolkit([faulty_read, faulty_write, faulty_draft])]
    shown = Call("faulty_draft", {"picks": ["a"] * 9}, hold=(20, drafted))
    async with open_shop(settings, model, listings=[], toolkits=toolkits) as shop:
        calls = Reply(shown, Call("faulty_read", {}), Call("faulty_write", {}))
        assert (await shop.ask("go", calls, "Sorry.")).text == "Sorry."
        [audited] = await eventually(lambda: shop.audit)
    assert [(it.outcome, it.details.get("fault")) for it in audited.entries if it.kind == "tool_call"] == [
        ("ok", None),
        ("internal", "KeyError"),
        ("outcome_unknown", "IndexError"),
    ]
    assert "secret" not in str(model.prompts[-1].messages)
    for name in ("faulty_read", "faulty_write"):
        assert REGISTRY.get_sample_value("shophand_tool_seconds_count", {"tool": name, "outcome": "failed"})
