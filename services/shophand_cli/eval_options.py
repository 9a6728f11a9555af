"""Options that the subcommands of `shophand eval` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class DriverName(StrEnum):
    live = "live"
    scripted = "scripted"
    mistaken = "mistaken"


Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="[CASES]...", help="Files and folders of cases.  [default: evals.cases]", show_default=False
    ),
]
Ids = Annotated[list[str] | None, Option("--case", metavar="ID", help="Only this case; * matches any text.")]
Flows = Annotated[list[str] | None, Option("--flow", metavar="NAME", help="Only this flow; repeat for more.")]
Tags = Annotated[list[str] | None, Option("--tag", metavar="NAME", help="Only this tag or family.")]
Changed = Annotated[
    str | None,
    Option("--changed", metavar="REVISION", help="Only cases of skills that differ from this git revision."),
]
Driver = Annotated[
    DriverName | None,
    Option("--driver", help="Who answers: the model, or each case's scripts.  [default: live with a key]"),
]
Trials = Annotated[
    int | None,
    Option(
        "--trials", "-k", metavar="K", min=1, max=100, help="Tries of each case.  [default: evals.trials]"
    ),
]
MaxSpend = Annotated[
    str | None, Option("--max-spend", metavar="USD", help="The spending cap.  [default: evals.max_spend]")
]
Html = Annotated[Path | None, Option("--html", metavar="FILE", dir_okay=False, help="Write a report.")]
