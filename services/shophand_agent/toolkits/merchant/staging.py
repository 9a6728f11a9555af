"""What the tools that stage a change for staff share."""

from typing import Any

from pydantic import ValidationError

from shophand.changes.kind import Kind
from shophand.changes.limits import check_line_count
from shophand.errors import Refusal, explain
from shophand_agent.context import ToolContext
from shophand_agent.results import Result
from shophand_agent.toolkits.changes import Reason, stage
from shophand_agent.tools import Args


class Staged(Args):
    reason: Reason = ""
    """Why, for the approver"""


async def stage_fields(turn: ToolContext, kind: Kind[Any], args: Staged, **fields: Any) -> Result:
    """Stage the request that has these fields. A bad one is refused by its name."""
    check_line_count(len(fields.get("items", ())), turn.runtime.settings.approval.rules_of(turn.shop).limits)
    try:
        request = kind.request.model_validate(fields)
    except ValidationError as error:
        raise Refusal("bad_arguments", explain(error, limit=2)) from None
    return await stage(turn, kind, request, args.reason)


def require_one(args: Args, *names: str) -> None:
    """For a validator: exactly one of these arguments must be given."""
    if sum(getattr(args, name) is not None for name in names) != 1:
        raise ValueError(f"give exactly one of {', '.join(names)}")
