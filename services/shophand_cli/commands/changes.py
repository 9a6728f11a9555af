from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option, Typer

from shophand_cli.lifetime import run
from shophand_cli.options import (
    DEFAULT_PERSON,
    AsOption,
    DataDirOption,
    JsonOption,
    PermissionOption,
    ShopOption,
    TokenOption,
    UrlOption,
)

if TYPE_CHECKING:
    from shophand_cli.changes import Inbox

command = Typer(help="Look at staged changes, and decide on them.")

STAFF = "staff:local"
ChangeId = Annotated[str, Argument(metavar="ID", help="From `changes list`, or from the change's card.")]
DigestOption = Annotated[
    str | None, Option("--digest", metavar="HEX", help="Act only on the change with this digest.")
]
ReasonOption = Annotated[str, Option("--reason", metavar="TEXT", help="Why; the asker sees it.")]


@dataclass(frozen=True)
class _Session:
    person: str
    permissions: list[str] | None
    shop: str | None
    url: str | None
    token: str | None
    data_dir: Path | None
    as_json: bool

    def do(self, work: Callable[["Inbox"], Awaitable[bool]]) -> None:
        """Exits with 1 if `work` returns false."""
        from shophand_cli.access import open_gateway
        from shophand_cli.changes import Inbox

        async def main() -> bool:
            who: dict[str, Any] = {
                "person": self.person,
                "permissions": self.permissions,
                "token": self.token,
            }
            async with open_gateway(self.url, self.data_dir, shop=self.shop, **who) as client:
                return await work(Inbox(client, self.as_json))

        if not run(main()):
            raise Exit(1)


@command.command("list")
def list_(
    status: Annotated[
        list[str] | None, Option("--status", metavar="NAME", help="Only this status; repeat for more.")
    ] = None,
    kind: Annotated[str | None, Option("--kind", metavar="NAME", help="Only this kind of change.")] = None,
    limit: Annotated[int, Option(min=1, help="The most changes to list.")] = 50,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """List changes, newest first. `--status pending` is the inbox."""
    session = _Session(person, permission, shop, url, token, data_dir, as_json)
    session.do(lambda inbox: inbox.list(status or [], kind, limit))


@command.command()
def show(
    change: ChangeId,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a change with every line."""
    _Session(person, permission, shop, url, token, data_dir, as_json).do(lambda inbox: inbox.show(change))


@command.command()
def approve(
    change: ChangeId,
    apply: Annotated[bool, Option(help="Apply it too, and wait for the outcome.")] = True,
    at: Annotated[
        str | None, Option("--at", metavar="TIME", help="Apply it then, such as 2027-03-01T09:00+01:00.")
    ] = None,
    digest: DigestOption = None,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Approve a change and apply it through the gate. Exits with 1 unless it is applied or still waits."""
    if at and not apply:
        raise BadParameter("--at applies the change, so it cannot go with --no-apply.")
    session = _Session(person, permission, shop, url, token, data_dir, as_json)
    if person.startswith("staff:"):
        session.do(lambda inbox: inbox.decide(change, "approve", digest, apply=apply, apply_at=at))
    elif at or not apply:
        raise BadParameter("--at and --no-apply are for staff.")
    else:
        session.do(lambda inbox: inbox.decide(change, "confirm", digest))


@command.command()
def confirm(
    change: ChangeId,
    decline: Annotated[bool, Option("--decline", help="Say no instead.")] = False,
    digest: DigestOption = None,
    person: AsOption = DEFAULT_PERSON,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Confirm a shopper's own change, as that shopper."""
    session = _Session(person, None, shop, url, token, data_dir, as_json)
    session.do(lambda inbox: inbox.decide(change, "decline" if decline else "confirm", digest))


@command.command()
def reject(
    change: ChangeId,
    reason: ReasonOption = "",
    digest: DigestOption = None,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reject a change that has not been applied."""
    session = _Session(person, permission, shop, url, token, data_dir, as_json)
    if person.startswith("staff:"):
        session.do(lambda inbox: inbox.decide(change, "reject", digest, reason=reason))
    else:
        session.do(lambda inbox: inbox.decide(change, "decline", digest))


@command.command()
def undo(
    change: ChangeId,
    reason: ReasonOption = "",
    digest: DigestOption = None,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stage the inverse of an applied change. It then needs approval like any other."""
    session = _Session(person, permission, shop, url, token, data_dir, as_json)
    session.do(lambda inbox: inbox.decide(change, "undo", digest, reason=reason))


@command.command()
def settle(
    change: ChangeId,
    applied: Annotated[bool, Option("--applied/--failed", help="What the shop's own system shows.")],
    digest: DigestOption = None,
    person: AsOption = STAFF,
    permission: PermissionOption = None,
    shop: ShopOption = None,
    url: UrlOption = None,
    token: TokenOption = None,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record what became of a change whose outcome is unknown. It writes nothing to the shop."""
    session = _Session(person, permission, shop, url, token, data_dir, as_json)
    session.do(lambda inbox: inbox.decide(change, "settle", digest, applied=applied))
