"""How a kind of change is declared: one `Kind` in a module of a pack's `contract`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, cast

from shophand.backend.changes import Approved, Line, Preview, R, Written, field_key
from shophand.backend.contract import Method, operation_of
from shophand.changes.limits import Limit
from shophand.errors import Refusal, SetupError
from shophand.identity import Actor
from shophand.packs import provided
from shophand.settings.approval import Rules


@dataclass(frozen=True, kw_only=True)
class Kind(Generic[R]):
    name: str
    preview: Method[R, Preview]
    """Its capability routes the change, and its input is the typed request."""
    apply: Method[Approved[R], Written]
    """Declared with `@operation("change")`, in the same capability."""
    permission: str | None = None
    """What staff must hold to ask for it. Without one, staff cannot."""
    shoppers: bool = False
    """A signed-in shopper may ask for it, and then confirms it."""
    money_needs_staff: bool = False
    """Unless policy says otherwise, a shopper's change that moves money needs an approver too."""
    approver: str = "approve"
    """What staff must hold to approve it, unless policy names another role."""
    limits: Sequence[Limit] = ()
    """Beside lines per change and protected fields, which bind every kind."""
    also_locks: Sequence[str] = ()
    """Other fields of each target that its limits depend on."""
    undo: Callable[[R, Sequence[Line]], R] | None = None
    """The request that takes back these applied lines. It may raise `Refusal`."""
    narrow: Callable[[R, Sequence[Line]], R] | None = None
    """The request for only these lines. Without it, the change is written whole, in one call."""
    reads_back: bool = False
    """Once written, previewing the same request shows the new values as `before`."""
    safe_to_retry: bool = False
    """A write whose answer was lost may be sent again if it reads back as not done. Never for a payment."""

    def __post_init__(self) -> None:
        write = operation_of(self.apply)
        if write.effect != "change" or write.capability != self.capability:
            raise SetupError(f'{write.name} must be an @operation("change") of {self.capability}.')

    @property
    def capability(self) -> str:
        return operation_of(self.preview).capability

    @property
    def request(self) -> type[R]:
        return cast(type[R], operation_of(self.preview).input)

    def may_be_asked_by(self, actor: Actor) -> bool:
        if actor.role == "shopper":
            return self.shoppers and not actor.guest
        return self.permission is not None and actor.may(self.permission)

    def approver_under(self, rules: Rules) -> str:
        return rules.policy_of(self.name).role or self.approver

    def locks(self, lines: Sequence[Line]) -> set[str]:
        return {field_key(line.target, field) for line in lines for field in (line.field, *self.also_locks)}


@cache
def all_kinds() -> Mapping[str, Kind[Any]]:
    kinds: dict[str, Kind[Any]] = {}
    for kind in provided("contract", Kind, core="shophand.changes.kinds"):
        if kinds.setdefault(kind.name, kind) is not kind:
            raise SetupError(f"Two kinds of change are named {kind.name!r}.")
    return kinds


def kind_named(name: str) -> Kind[Any]:
    if name not in all_kinds():
        raise Refusal("unknown_kind", f"kind: {name[:60]!r} is not one of {', '.join(all_kinds())}.")
    return all_kinds()[name]
