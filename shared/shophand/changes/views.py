"""What of a change may be told to a person who can see it."""

from shophand.backend.changes import Facts
from shophand.backend.permissions import SEE_COSTS, holds
from shophand.changes.change import Change
from shophand.changes.wording import problem_text
from shophand.events.tools import Problem
from shophand.identity import Actor


def seen_by(change: Change, actor: Actor) -> Change:
    """Whole for its approvers. For others it lacks costs, and for a shopper the names of staff too."""
    if not holds(actor, change.needs.role, *SEE_COSTS):
        change = _without_costs(change)
    return _for_the_shopper(change) if actor.role == "shopper" else change


def _without_costs(change: Change) -> Change:
    lines = [line.model_copy(update={"facts": Facts(seller=line.facts.seller)}) for line in change.lines]
    at_cost = any(line.delta is not None and not (line.charge or line.refund) for line in change.lines)
    return change.model_copy(update={"lines": lines, **dict.fromkeys(("impact", "exposure") * at_cost)})


def _for_the_shopper(change: Change) -> Change:
    numbers: dict[str, int] = {}

    def unnamed(by: Actor) -> Actor:
        """Approvers can still be counted."""
        if by.role == "shopper":
            return by
        number = numbers.setdefault(by.id, len(numbers) + 1)
        return Actor(
            id=str(number), role="staff", permissions=(change.needs.role,) * by.may(change.needs.role)
        )

    problem = change.problem
    return change.model_copy(
        update={
            "approvals": [it.model_copy(update={"by": unnamed(it.by)}) for it in change.approvals],
            "closed_by": change.closed_by and unnamed(change.closed_by),
            "problem": problem
            and Problem(code=problem.code, message=problem_text(problem, change.locale, to_shopper=True)),
        }
    )
