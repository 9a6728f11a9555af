"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_PERSON = "shopper:local"

DataDirOption = Annotated[
    Path | None,
    Option("--data-dir", metavar="DIR", help="Where local data and secrets are kept.  [default: .shophand]"),
]
UrlOption = Annotated[
    str | None,
    Option("--url", metavar="URL", help="A gateway. Without it: the data folder's `dev`, else embedded."),
]
ShopOption = Annotated[
    str | None, Option("--shop", metavar="ID", help="The shop.  [default: the first in the settings]")
]
AsOption = Annotated[str, Option("--as", metavar="ROLE:ID", help="shopper:ID, guest:ID or staff:ID.")]
PermissionOption = Annotated[
    list[str] | None,
    Option("--permission", metavar="NAME", help="What staff may do; repeat for more.  [default: *]"),
]
TokenOption = Annotated[
    str | None, Option("--token", metavar="JWT", help="A ready-made identity token, in place of --as.")
]
ConversationOption = Annotated[
    str | None, Option("--conversation", metavar="ID", help="Continue this conversation.")
]
LocaleOption = Annotated[str, Option("--locale", metavar="CODE", help="The language of progress lines.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
