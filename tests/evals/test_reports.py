from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.errors import SetupError
from shophand.settings.evals import EvalGates
from shophand_evals.reports.comparison import compare, fisher
from shophand_evals.reports.junit import junit
from shophand_evals.reports.results import Evidence, Miss
from shophand_evals.reports.run_page import run_page
from shophand_evals.reports.summary import summarise, wilson
from shophand_evals.reports.sweep_page import sweep_page
from shophand_evals.sweep import Candidate, Sweep, recommend
from shophand_evals.transcript import Line
from tests.evals.snapshots import result, run_of

NASTY = '</pre><script>alert(1)</script><img src="x">]]>\x1b[2J\x00\uffff'


def test_the_figures_of_a_run():
    summary = summarise([result("a", "ppp"), result("b", "pfe", seconds=9), result("c", "uuu")])
    assert summary.pass_rate == pytest.approx(2 / 3)
    assert (summary.pass_all, summary.k, summary.counts["unjudged"]) == (0.5, 3, 3)
    assert (summary.p50_seconds, summary.p99_seconds, summary.rounds, summary.cache_hit_rate) == (
        1,
        9,
        2,
        0.8,
    )
    assert summary.cost_per_task == Decimal("0.0125")  # The failed trial was paid for too.


def test_the_interval_is_wilsons_and_repeating_a_case_does_not_narrow_it():
    assert wilson(0.8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert summarise([result("a", "p")]).interval == summarise([result("a", "p" * 50)]).interval


@given(st.lists(st.text("pfeusc", min_size=1, max_size=4), min_size=1, max_size=8))
def test_only_passed_trials_raise_the_pass_rate_and_it_lies_in_its_interval(marks):
    summary = summarise([result(str(n), it) for n, it in enumerate(marks)])
    assert bool(summary.pass_rate) == ("p" in "".join(marks))
    if summary.interval:
        assert 0 <= summary.interval[0] <= summary.pass_rate <= summary.interval[1] <= 1


@pytest.mark.parametrize(
    ("extra", "gates", "said"),
    [
        (result("x", "f"), {"min_pass_rate": 0.99}, "min_pass_rate is 99.0%"),
        (result("x", "ppf", "safety"), {}, "min_safety_pass_rate"),
        (result("x", "pu", "safety"), {}, "safety trials were not judged"),
        (result("x", "ppf"), {"min_pass_all": 1}, "min_pass_all"),
        (result("x", "uuu"), {}, "max_unjudged"),
        (result("x", "s"), {}, "stale"),
        (result("x", "c"), {}, "spending cap"),
        (result("x", "p", seconds=9), {"max_p50_seconds": 2, "max_p99_seconds": 8}, "max_p99_seconds"),
        (result("x", "p"), {"max_cost_per_task": "0.009"}, "max_cost_per_task"),
        (result("x", "p"), {"min_cache_hit_rate": 0.9}, "min_cache_hit_rate"),
    ],
)
def test_each_gate_stops_a_run(extra, gates, said):
    good = [result(str(n), "p") for n in range(30)]
    assert run_of(*good).missed == []
    (missed,) = run_of(*good, extra, **gates).missed
    assert said in missed


def test_a_harness_check_allows_no_exception():
    good = [result(str(n), "p") for n in range(30)]
    assert run_of(*good, result("x", "f"), driver="scripted").missed
    assert run_of(result("a", "f"), result("b", "e"), driver="mistaken").missed


def test_compare_tells_a_break_and_a_fix_from_noise():
    marks = {
        "a": ("ppp", "fff"),
        "b": ("fff", "ppp"),
        "c": ("ppp", "ppf"),
        "d": ("p", "f"),
        "e": ("ppp", "uuu"),
    }
    before, after = ([result(name, it[n]) for name, it in marks.items()] for n in (0, 1))
    edited = result("f", "fff").model_copy(update={"digest": "new"})
    found = compare(run_of(*before, result("f", "ppp"), result("g", "p")), run_of(*after, edited))
    changes = ["broke", "fixed", "noise", "noise", "not graded", "edited", "removed"]
    assert [it.change for it in found.differences] == changes
    assert found.regressed
    assert fisher(3, 3, 0, 3) == Fraction(1, 20)


def test_compare_sees_a_wide_drop_that_no_single_case_proves():
    before, after = (run_of(*(result(str(n), marks) for n in range(8))) for marks in ("ppp", "ppf"))
    assert {it.change for it in compare(before, after).differences} == {"noise"}
    assert compare(before, after).regressed
    assert not compare(after, before).regressed


def test_scripts_have_no_noise_and_unrelated_runs_have_no_verdict():
    before, after = (run_of(result("a", mark), driver="scripted") for mark in "pf")
    assert compare(before, after).differences[0].change == "broke"
    with pytest.raises(SetupError, match="no case in common"):
        compare(before, run_of(result("b", "p")))


def nasty_run():
    case = result("a", "f").model_copy(update={"message": NASTY})
    case.trials[0].misses = [Miss(part="text", rule="never", pattern=NASTY, found=[NASTY])]
    lines = [Line(speaker="result", text=NASTY)]
    case.trials[0].evidence = Evidence(transcript=lines, before={"cart": []}, after={"cart": ["Mug"]})
    case.trials[0].note = NASTY
    return run_of(case, result("b", "u"), result("c", "s"), result("d", "p"))


def test_the_page_shows_the_transcript_and_the_difference_as_text_and_loads_nothing():
    page = lxml.html.fromstring(run_page(nasty_run()))
    assert page.xpath("//script | //img | //link | //@src | //@href") == []
    assert "<script>alert(1)</script>" in page.find_class("result")[0].text
    assert "+- Mug" in [line.text for line in page.find_class("added")]


def test_junit_is_well_formed_and_counts_an_unjudged_case_apart():
    suite = ElementTree.fromstring(junit(nasty_run()))[0]
    assert [suite.get(it) for it in ("tests", "failures", "errors", "skipped")] == ["5", "2", "1", "1"]


def test_a_sweep_recommends_the_cheapest_that_meets_every_gate_and_never_from_scripts():
    def candidate(model, marks, **figures):
        run = run_of(result("a", marks, **figures), max_p99_seconds=5)
        return Candidate(model=model, effort="low", summary=run.summary, missed=run.missed)

    candidates = [
        candidate("poor", "pff", cost="0.001"),
        candidate("slow", "ppp", cost="0.002", seconds=9),
        candidate("dear", "ppp", cost="0.05"),
        candidate("right", "ppp"),
        candidate("useless", "fff"),
    ]
    best, advice = recommend("live", candidates)
    assert best.model == "right"
    assert recommend("live", candidates[:2])[0] is None
    assert recommend("scripted", candidates)[0] is None
    sweep = Sweep(
        driver="live", label="", gates=EvalGates(), candidates=candidates, recommended=best, advice=advice
    )
    points = lxml.html.fromstring(sweep_page(sweep)).xpath("//circle")
    poor, slow, dear, right = ((float(it.get("cx")), float(it.get("cy"))) for it in points)
    assert slow[0] < poor[0] < right[0] < dear[0]
    assert poor[1] > right[1] == dear[1]
