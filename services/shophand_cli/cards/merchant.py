"""Metrics, charts, tables and the digest."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from shophand.cards.merchant import ChartCard, DigestCard, MetricsCard, TableCard
from shophand_cli.cards import draws
from shophand_cli.terminal import plain, table

_BAR_WIDTH = 24
_TONES = {"good": "green", "bad": "red", "neutral": ""}


def _heading(title: str, period: str | None) -> Text:
    return Text.assemble(plain(title, "bold"), plain(f"  {period}" if period else "", "dim"))


def _notes(note: str | None, more: int = 0) -> Iterator[RenderableType]:
    if more:
        yield plain(f"+{more:,}", "dim")
    if note:
        yield plain(note, "dim")


@draws(MetricsCard)
def metrics(card: MetricsCard) -> Iterator[RenderableType]:
    yield plain(card.title, "bold")
    headings = ["", card.period, *([card.baseline_period, " "] if card.baseline_period else [])]
    rows = [(it.label, it.text, it.baseline, plain(it.change, _TONES[it.tone])) for it in card.stats]
    yield table(headings, [row[: len(headings)] for row in rows], right=headings[1:])
    yield from _notes(card.note)


@draws(ChartCard)
def chart(card: ChartCard) -> Iterator[RenderableType]:
    yield _heading(card.title, None)
    values = [max(value or 0, 0) for series in card.series[:1] for value in series.values]
    highest = max(values, default=0) or 1
    bars = [plain("█" * round(value * _BAR_WIDTH / highest), "cyan") for value in values]
    names = [series.name for series in card.series]
    rows = zip(card.labels, bars, *(series.texts for series in card.series), strict=False)
    yield table(["", "", *names], rows, right=names)
    yield from _notes(card.note)


@draws(TableCard)
def records(card: TableCard) -> Iterator[RenderableType]:
    yield _heading(card.title, card.period)
    if card.rows:
        right = [column.label for column in card.columns if column.numeric]
        yield table([column.label for column in card.columns], card.rows, right=right)
    yield from _notes(card.note, card.more_rows)


@draws(DigestCard)
def digest(card: DigestCard) -> Iterator[RenderableType]:
    yield plain(card.title, "bold")
    yield from _notes(card.note)
    for sales in card.sales:
        yield plain("")
        yield from metrics.draw(sales)
    for section in card.sections:
        yield plain("")
        yield plain(section.title, "bold")
        for item in section.items:
            text = plain(f"{'!' if item.urgent else '-'} {item.text}", "yellow" if item.urgent else "")
            yield Text.assemble(text, plain(f"  {item.detail}" if item.detail else "", "dim"))
        yield from _notes(section.note, section.more_items)
