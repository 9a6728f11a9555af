"""Deep sales analysis for staff, over more queries than the conversation should carry."""

from pydantic import Field

from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.products import ProductRef
from shophand_agent.tools import PROMPTS, STAFF, Args, Delegate, Toolkit, tool
from shophand_agent.words import Line

# Each shared tool still asks for its own permission, so the analyst sees no more than its asker may.
ANALYST = Delegate(
    "analyst",
    PROMPTS / "analyst.md",
    ("get_sales", "find_listings", "get_pricing", "get_stock", "list_promotions", "list_campaigns"),
)


class Analysis(Args):
    question: str = Field(min_length=1, max_length=600)
    """With its period, and what is known already"""
    products: list[ProductRef] = Field(default_factory=list, max_length=4)


@tool(roles=STAFF, needs=("analytics",), permission="sales", progress=Line("Analysing", "Анализирую"))
async def analyse_sales(turn: ToolContext, args: Analysis) -> Result:
    """Have a question answered that takes many queries, such as why sales moved. Slow: for a figure or a
    ranking use get_sales."""
    return await turn.ask(ANALYST, args.question, args.products)


ANALYSIS = Toolkit([analyse_sales])
