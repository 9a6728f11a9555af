"""A list of records that is told to the model and drawn as a table from the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from shophand.cards.merchant import Column, TableCard
from shophand.money import Money
from shophand_agent.results import Result
from shophand_agent.toolkits.merchant.writing import Pen
from shophand_agent.words import Line

NOTHING = Line("Nothing to show.", "Показывать нечего.")


@dataclass(frozen=True)
class Report:
    title: Line
    columns: Mapping[str, Line]
    """The keys of a row that the table shows. The model gets the others too."""
    rows: Sequence[Mapping[str, Any]]
    total: int
    facts: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None

    def result(self) -> Result:
        rows = [{key: v.en if isinstance(v, Line) else v for key, v in row.items()} for row in self.rows]
        return Result({**self.facts, "total": self.total, "rows": rows}, self.note)

    def card(self, pen: Pen) -> TableCard:
        def is_numeric(key: str) -> bool:
            return any(isinstance(row[key], Money | Decimal | int) for row in self.rows)

        return TableCard(
            title=pen.say(self.title),
            columns=[
                Column(label=pen.say(label), numeric=is_numeric(key)) for key, label in self.columns.items()
            ],
            rows=[[pen.cell(row[key]) for key in self.columns] for row in self.rows],
            more_rows=self.total - len(self.rows),
            note=None if self.rows else pen.say(NOTHING),
        )
