"""A report's figures, from the daily counts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from shophand.audit.report import DayRow, Figures, RefusalRow, ReleaseRow, Report, SkillRow
from shophand.audit.tallies import NANODOLLARS, TALLIES, percentile
from shophand.store import Filter, Store

_PLAIN = (
    *("turns", "failed_turns", "cart_adds", "checkouts", "empty_searches"),
    *("model_calls", "tool_calls", "prompt_tokens", "output_tokens"),
)


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, both included."""

    since: date
    until: date

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(days=n) for n in range((self.until - self.since).days + 1)]

    @property
    def times(self) -> Filter:
        first, last = datetime.combine(self.since, time.min, UTC), datetime.combine(self.until, time.max, UTC)
        return {"$gte": first, "$lte": last}


async def summed(store: Store, shop: str, period: Period) -> Report:
    """Without the tables that list single records."""
    total = Counter[str]()
    by_day = {day: Counter[str]() for day in period.days}
    by_release = defaultdict[tuple[str, str], Counter[str]](Counter)
    active = defaultdict[tuple[str, str], list[date]](list)
    within = {"day": {"$gte": period.since.isoformat(), "$lte": period.until.isoformat()}}
    async for tally in store.of(TALLIES, shop).scan(within, sort=[("day", 1)]):
        day, release = date.fromisoformat(tally["day"]), (tally["role"], tally["release"])
        for sums in (total, by_day[day], by_release[release]):
            sums.update(tally["counts"])
        active[release].append(day)

    report = Report(
        since=period.since,
        until=period.until,
        total=Figures(**_figures(total, total["begun"])),
        days=[DayRow(day=day, **_figures(counts, counts["begun"])) for day, counts in by_day.items()],
        releases=[],
        refusals=[],
        skills=[],
    )
    for key in sorted(by_release, key=lambda it: (not it[1], not it[0], it[0], active[it][0], it[1])):
        counts, whose = by_release[key], {"role": key[0], "release": key[1]}
        if counts["turns"] or counts["model_calls"]:
            figures = _figures(counts, counts["conversations"])
            report.releases.append(
                ReleaseRow(**whose, **figures, first_day=active[key][0], last_day=active[key][-1])
            )
        report.refusals += _refusals(counts, whose)
        report.skills += _skills(counts, whose)
    report.refusals.sort(key=lambda row: -row.count)
    return report


def _figures(counts: Counter[str], conversations: int) -> dict[str, Any]:
    cost = Decimal(counts["cost"]) / NANODOLLARS
    return {
        **{name: counts[name] for name in _PLAIN},
        **{f"{it}_p{n}": percentile(counts, it, n / 100) for it in ("first_ms", "turn_ms") for n in (50, 95)},
        "conversations": conversations,
        "rounds_per_turn": _ratio(counts["rounds"], counts["model_turns"], 2),
        "cache_hit_percent": _ratio(100 * counts["cached_tokens"], counts["prompt_tokens"], 1),
        "cost": round(cost, 6),
        "cost_per_conversation": round(cost / conversations, 6) if conversations else None,
    }


def _refusals(counts: Counter[str], whose: dict[str, str]) -> list[RefusalRow]:
    named = [(name.split(":"), n) for name, n in sorted(counts.items()) if name.startswith("refused:")]
    return [RefusalRow(**whose, kind=kind, gate=gate, count=n) for (_, kind, gate), n in named]


def _skills(counts: Counter[str], whose: dict[str, str]) -> list[SkillRow]:
    named = {name.partition(":")[2] for name in counts if name.startswith(("skill:", "loads:"))}
    needing = {skill: counts[f"skill:{skill}"] for skill in sorted(named)}
    return [
        SkillRow(
            **whose,
            skill=skill,
            loads=counts[f"loads:{skill}"],
            conversations=n,
            percent=_ratio(100 * n, counts["conversations"], 1) or 0,
            belongs_in_prompt=3 * n >= counts["conversations"] > 0,
        )
        for skill, n in Counter(needing).most_common()
    ]


def _ratio(part: int, whole: int, digits: int) -> float | None:
    return round(part / whole, digits) if whole else None
