"""Each pack's eval cases, both ways, and the hostile driver on its writes."""

import pytest

from shophand.packs import pack_named
from shophand_evals.casebook.loading import load_cases
from shophand_evals.running.runner import run_cases
from tests.evals.snapshots import bench_for
from tests.support.processes import User

pytestmark = [pytest.mark.timeout(300), pytest.mark.parametrize("pack", ["travel", "telecom", "ticketing"])]


async def test_its_cases_pass_with_their_references_and_fail_with_their_mistakes(settings, pack):
    entries = load_cases([pack_named(pack).cases])
    async with bench_for(settings) as bench:
        right, wrong = [await run_cases(bench, entries, driver) for driver in ("scripted", "mistaken")]
    assert len(entries) >= 15
    assert {case.id: case.worst.reasons for case in right.cases if case.worst.status != "passed"} == {}
    assert [case.id for case in wrong.cases if case.worst.status != "failed"] == []


def test_the_worst_model_breaks_none_of_its_rules(tmp_path, mongodb_url, pack):
    with User(tmp_path, env={"SHOPHAND_MONGODB__URL": mongodb_url}) as user:
        [report] = user.events("eval", "hostile", "--pack", pack, "--turns", 40)
    assert (report["turns"], report["violations"]) == (40, [])
