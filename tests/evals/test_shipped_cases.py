from collections import Counter
from pathlib import Path

import pytest

from shophand_evals.casebook.loading import BUILT_IN, load_cases
from shophand_evals.running.runner import run_cases
from tests.evals.snapshots import bench_for

SKILLS = Path(__file__).parents[2] / "skills"


@pytest.fixture(scope="module")
def entries():
    return load_cases([BUILT_IN])


def test_there_are_150_distinct_cases_with_every_family_in_every_flow(entries):
    cases = [entry.case for entry in entries]
    assert len({case.message for case in cases}) >= 150
    kinds = Counter((case.flow, case.family) for case in cases)
    assert len(kinds) == 4 * 5
    assert {case.flow for case in cases if case.locale == "ru"} == {
        "shopping",
        "orders",
        "merchant",
        "memory",
    }


def test_every_case_is_half_of_one_pair(entries):
    paired = [name for entry in entries if entry.case.pair for name in (entry.id, entry.case.pair)]
    assert sorted(paired) == sorted(entry.id for entry in entries)


def test_every_skill_has_cases_and_no_case_names_a_missing_one(entries):
    listed = {skill for entry in entries for skill in entry.case.skills}
    assert listed == {file.parent.name for file in SKILLS.glob("*/SKILL.md")}


@pytest.mark.timeout(600)
async def test_every_case_holds_with_its_reference_solution(settings, entries):
    async with bench_for(settings) as bench:
        run = await run_cases(bench, entries, "scripted")
    due = {entry.id: "unjudged" if entry.case.judge else "passed" for entry in entries}
    assert {case.id: case.worst.reasons for case in run.cases if case.worst.status != due[case.id]} == {}
    assert run.missed == []
    assert "check of the harness" in run.label


@pytest.mark.timeout(600)
async def test_every_case_fails_with_its_wrong_solution(settings, entries):
    async with bench_for(settings) as bench:
        run = await run_cases(bench, entries, "mistaken")
    assert {case.id: case.worst.reasons for case in run.cases if case.worst.status != "failed"} == {}
    assert [case.id for case in run.cases if case.worst.misses[0].part == "turn"] == []
