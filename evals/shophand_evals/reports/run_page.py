"""A run as a page, with each failure's transcript and what it changed."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import yaml

from shophand_evals.reports.markup import page, table, tag, verdict
from shophand_evals.reports.results import CaseResult, Evidence, Run, Trial
from shophand_evals.reports.summary import by_group, dollars, headline, in_words, tally

_RULES = {"expect": "Expected", "never": "Must not be", "unchanged": "Was"}


def run_page(run: Run) -> str:
    figures = (tag("div", tag("dt", name), tag("dd", text)) for name, text in in_words(run.summary).items())
    groups = {name: (it.cases, in_words(it)) for name, it in by_group(run.cases).items()}
    columns = ("Pass rate", "95% interval", "Latency p50", "Cost per completed task")
    troubled = [case for case in run.cases if case.worst.status != "passed"]
    troubled.sort(key=lambda case: case.worst.evidence is None)
    when = f"{run.started:%Y-%m-%d %H:%M} UTC, {run.seconds} s, {dollars(run.spent)} spent."
    return page(
        "Shophand eval",
        tag("p", tag("strong", run.label)),
        tag("p", f"{tally(run.summary)} {when}", class_="soft"),
        verdict(headline(run), run.missed, "failed" if run.missed else "passed"),
        tag("dl", *figures),
        table(
            ("Group", "Cases", *columns),
            ([name, str(cases), *(words[it] for it in columns)] for name, (cases, words) in groups.items()),
        ),
        tag("h2", f"Cases that did not always pass ({len(troubled)})"),
        *(_case(case, is_open=position < 3) for position, case in enumerate(troubled)),
        tag("h2", "All cases"),
        table(
            ("Case", "Flow", "Family", "Passed"),
            (
                [it.id, it.flow, it.family, tag("span", _score(it), class_=it.worst.status)]
                for it in run.cases
            ),
        ),
    )


def _score(case: CaseResult) -> str:
    return f"{case.count('passed')} of {len(case.trials)}"


def _case(case: CaseResult, *, is_open: bool) -> Element:
    status = case.worst.status
    summary = tag(
        "summary", tag("span", status, class_=status), tag("span", case.id), f"{_score(case)} passed"
    )
    trials = [
        part
        for number, trial in enumerate(case.trials, 1)
        if trial.status != "passed"
        for part in _trial(trial, f"Trial {number}: {trial.status}")
    ]
    about = tag("p", f"“{case.message}”"), tag("small", case.where)
    return tag("details", summary, *about, *trials, **({"open": ""} if is_open else {}))


def _trial(trial: Trial, title: str) -> Iterator[Element]:
    yield tag("h3", title)
    if trial.note:
        yield tag("p", trial.note)
    for miss in trial.misses:
        yield tag("p", tag("strong", miss.part))
        yield _pairs([(_RULES[miss.rule], _yaml(miss.pattern), ""), ("Found", _yaml(miss.found), "failed")])
    if trial.evidence:
        yield tag("h3", "What the turn changed")
        yield _difference(trial.evidence)
        yield tag("h3", "Transcript")
        yield _pairs((line.speaker, line.text, line.speaker) for line in trial.evidence.transcript)


def _pairs(rows: Iterable[tuple[str, str, str]]) -> Element:
    cells = (it for name, text, style in rows for it in (tag("small", name), tag("pre", text, class_=style)))
    return tag("div", *cells, class_="pair")


def _difference(evidence: Evidence) -> Element:
    before, after = (_yaml(state).splitlines() for state in (evidence.before, evidence.after))
    lines = [line for line in list(difflib.unified_diff(before, after, lineterm=""))[2:] if line[0] != "@"]
    if not lines:
        return tag("p", "Nothing: the cart, the staged changes and memory are as they were.", class_="soft")
    styles = {"+": "added", "-": "removed"}
    return tag("pre", *(tag("span", line, class_=styles.get(line[0], "soft")) for line in lines))


def _yaml(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else yaml.safe_dump(value, allow_unicode=True, sort_keys=False).removesuffix("...\n")
    )
