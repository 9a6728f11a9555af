import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option, Typer

from shophand_cli import options
from shophand_cli.lifetime import run

if TYPE_CHECKING:
    from shophand_cli.changes import Inbox

command = Typer(help="Look at staged changes, and decide on them.")

ChangeId = Annotated[str, Argument(metavar="ID", help="From `changes list`, or from the change's card.")]
DigestOption = Annotated[
    str | None, Option("--digest", metavar="HEX", help="Act only on the change with this digest.")
]
ReasonOption = Annotated[str, Option("--reason", metavar="TEXT", help="Why; the asker sees it.")]


@dataclass(frozen=True)
class _Session:
    """The options that every subcommand takes."""

    person: options.AsOption = "staff:local"
    permission: options.PermissionOption = None
    shop: options.ShopOption = None
    url: options.UrlOption = None
    token: options.TokenOption = None
    data_dir: options.DataDirOption = None
    as_json: options.JsonOption = False

    @property
    def is_staff(self) -> bool:
        return self.person.startswith("staff:")

    def do(self, work: Callable[["Inbox"], Awaitable[bool]]) -> None:
        """Exits with 1 if `work` returns false."""
        from shophand_cli.access import open_gateway
        from shophand_cli.changes import Inbox

        async def main() -> bool:
            who: dict[str, Any] = {"person": self.person, "permissions": self.permission, "token": self.token}
            async with open_gateway(self.url, self.data_dir, shop=self.shop, **who) as client:
                return await work(Inbox(client, self.as_json))

        if not run(main()):
            raise Exit(1)


def _subcommand(name: str, **defaults: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a function whose first parameter, a `_Session`, stands for the common options."""
    common = inspect.signature(_Session).parameters

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function, assigned=("__name__", "__doc__"))
        def called(**given: Any) -> None:
            session = _Session(**{option: given.pop(option) for option in common})
            function(session, **given)

        _, *parameters = inspect.signature(function).parameters.values()
        parameters += [it.replace(default=defaults.get(it.name, it.default)) for it in common.values()]
        vars(called)["__signature__"] = inspect.Signature(parameters)
        called.__annotations__ = {it.name: it.annotation for it in parameters}
        return command.command(name)(called)

    return register


@_subcommand("list")
def list_(
    session: _Session,
    status: Annotated[
        list[str] | None, Option("--status", metavar="NAME", help="Only this status; repeat for more.")
    ] = None,
    kind: Annotated[str | None, Option("--kind", metavar="NAME", help="Only this kind of change.")] = None,
    limit: Annotated[int, Option(min=1, help="The most changes to list.")] = 50,
) -> None:
    """List changes, newest first. `--status pending` is the inbox."""
    session.do(lambda inbox: inbox.list(status or [], kind, limit))


@_subcommand("show")
def show(session: _Session, change: ChangeId) -> None:
    """Show a change with every line."""
    session.do(lambda inbox: inbox.show(change))


@_subcommand("approve")
def approve(
    session: _Session,
    change: ChangeId,
    apply: Annotated[bool, Option(help="Apply it too, and wait for the outcome.")] = True,
    at: Annotated[
        str | None, Option("--at", metavar="TIME", help="Apply it then, such as 2027-03-01T09:00+01:00.")
    ] = None,
    digest: DigestOption = None,
) -> None:
    """Approve a change and apply it through the gate. Exits with 1 unless it is applied or still waits."""
    if at and not apply:
        raise BadParameter("--at applies the change, so it cannot go with --no-apply.")
    if session.is_staff:
        session.do(lambda inbox: inbox.decide(change, "approve", digest, apply=apply, apply_at=at))
    elif at or not apply:
        raise BadParameter("--at and --no-apply are for staff.")
    else:
        session.do(lambda inbox: inbox.decide(change, "confirm", digest))


@_subcommand("confirm", person=options.DEFAULT_PERSON)
def confirm(
    session: _Session,
    change: ChangeId,
    decline: Annotated[bool, Option("--decline", help="Say no instead.")] = False,
    digest: DigestOption = None,
) -> None:
    """Confirm a shopper's own change, as that shopper."""
    session.do(lambda inbox: inbox.decide(change, "decline" if decline else "confirm", digest))


@_subcommand("reject")
def reject(
    session: _Session, change: ChangeId, reason: ReasonOption = "", digest: DigestOption = None
) -> None:
    """Reject a change that has not been applied."""
    if session.is_staff:
        session.do(lambda inbox: inbox.decide(change, "reject", digest, reason=reason))
    else:
        session.do(lambda inbox: inbox.decide(change, "decline", digest))


@_subcommand("undo")
def undo(session: _Session, change: ChangeId, reason: ReasonOption = "", digest: DigestOption = None) -> None:
    """Stage the inverse of an applied change. It then needs approval like any other."""
    session.do(lambda inbox: inbox.decide(change, "undo", digest, reason=reason))


@_subcommand("settle")
def settle(
    session: _Session,
    change: ChangeId,
    applied: Annotated[bool, Option("--applied/--failed", help="What the shop's own system shows.")],
    digest: DigestOption = None,
) -> None:
    """Record what became of a change whose outcome is unknown. It writes nothing to the shop."""
    session.do(lambda inbox: inbox.decide(change, "settle", digest, applied=applied))
