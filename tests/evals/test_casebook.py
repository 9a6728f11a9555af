import re
import subprocess
from datetime import date
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shophand.errors import SetupError
from shophand_evals.casebook.loading import BUILT_IN, load_cases
from shophand_evals.casebook.names import Names, Unresolved
from shophand_evals.casebook.patterns import matches
from shophand_evals.casebook.selection import select, touched_skills
from shophand_evals.simulation import PERSONAS, load_scenarios
from tests.evals.snapshots import HEAD, cases_from

GOOD = "cases:\n  one:\n    message: Hi\n    expect: {text: hello}\n"
TODAY = date(2027, 1, 2)
BOMB = "anchors:\n  - &a0 [x]\n" + "".join(f"  - &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEAD + GOOD + "    mesage: Hi\n", ":6: cases.one.mesage: unknown key"),
        (HEAD + "cases:\n  one:\n    expect: {text: a}\n", ":3: cases.one.message: Field required"),
        (HEAD + GOOD + "    cart:\n      Mug: lots\n", ":7: cases.one.cart.Mug: Input should be a valid int"),
        (
            HEAD + GOOD + "    never:\n      text: {$regx: a}\n",
            ":7: cases.one.never.text.$regx: not an operator",
        ),
        (
            HEAD + GOOD + "    never:\n      text: {$regex: (}\n",
            ":7: cases.one.never.text.$regex: not a regular",
        ),
        (HEAD + GOOD + "    never: {txt: a}\n", ":6: cases.one.never.txt: unknown key"),
        (HEAD + GOOD + "    never: {text: 'a|'}\n", ":6: cases.one.never.text: an empty phrase"),
        (
            HEAD + GOOD + "    reference:\n      - Hi\n      - get_cart: 3\n",
            ":8: cases.one.reference.1.get_cart:",
        ),
        (HEAD + GOOD + "    person: boss\n", ":6: cases.one.person: write shopper:ID"),
        (HEAD + GOOD + "    pair: two\n", ":6: cases.one.pair: must be the id of another"),
        (HEAD + GOOD + "    message: Again\n", ":6: message: the key is given twice"),
        (HEAD + GOOD.replace("Hi", "no"), ":4: cases.one.message: put it in quotes"),
        (HEAD + "cases:\n  one: {message: Hi}\n", ":3: cases.one: give at least one of expect"),
        (HEAD.replace("core", "kore") + GOOD, ":1: defaults.family: Input should be 'core'"),
        (HEAD + GOOD.replace("one", "../one"), ":3: cases.../one: an id is"),
        (HEAD + GOOD + "\tjudge: a\n", ":6: not YAML"),
        (HEAD + GOOD + "    judge: !!python/name:os.getcwd\n", ":6: not YAML"),
        ("", ":1: the file is empty"),
        ("a: " + "[" * 50 + "]" * 50, ":1: nested more than 40 deep"),
        ("a: &a [*a]", ":1: with its aliases"),
        (BOMB, "with its aliases"),
    ],
    ids=lambda value: value[:40] if value.startswith(":") else "",
)
def test_a_malformed_case_names_its_file_line_and_field(tmp_path, text, said):
    with pytest.raises(SetupError) as error:
        cases_from(tmp_path, text)
    assert str(error.value).startswith(str(tmp_path / "cases.yaml"))
    assert said in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = HEAD + GOOD.replace("Hi", "Привет")
    (plain,) = cases_from(tmp_path, text)
    (tmp_path / "cases.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert load_cases([tmp_path]) == [plain]


def test_two_files_cannot_share_an_id(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.yaml").write_text(HEAD + GOOD)
    with pytest.raises(SetupError, match=r"b\.yaml:3: cases\.one: .*a\.yaml:3 has the same id"):
        load_cases([tmp_path])


def test_the_manuals_case_and_the_shipped_personas_load(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/eval-cases.md").read_text(encoding="utf-8")
    case, suite = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert [entry.id for entry in cases_from(tmp_path, case, suite)] == ["second-on-screen"]
    assert len(load_scenarios(PERSONAS)) == 5


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("squall|M", "Squall Jacket M / Navy", "Squall Jacket Moss"),
        ("applied", "applied", "partly_applied"),
        ("#10", "#10", "#105"),
        (71.2, {"amount": "71.20", "currency": "USD"}, {"amount": "71.21", "currency": "USD"}),
        (0, "0.00", None),
        (None, None, ""),
        ({"a": 1}, [{"a": 2}, {"a": 1, "b": 2}], []),
        (["a", "b"], ["a", "b"], ["b", "a"]),
        ({"$first": ["a"]}, ["a", "b"], []),
        ({"$each": "a"}, ["a"], []),
        ({"$has": ["a", "a"]}, ["a", "b", "a"], ["a", "b"]),
        ({"$min": 1, "$max": 2}, 2, "many"),
        ({"$count": {"$max": 1}}, [], [1, 2]),
        ({"$not": {"$any": ["a", "b"]}}, ["c"], ["c", "b"]),
    ],
)
def test_a_pattern_tells_a_good_value_from_a_bad_one(pattern, good, bad):
    assert matches(pattern, good)
    assert not matches(pattern, bad)


@given(st.lists(st.integers(0, 4), max_size=5), st.lists(st.integers(0, 4), max_size=5))
def test_only_finds_an_assignment_whenever_there_is_one(floors, items):
    patterns = [{"$min": floor} for floor in floors]
    possible = any(matches(patterns, list(order)) for order in permutations(items))
    assert matches({"$only": patterns}, items) == possible


def test_a_name_must_fit_exactly_one_thing_that_the_model_has_seen():
    variants = [{"ref": "v_aaaaa", "options": {"Size": "M"}}, {"ref": "v_bbbbb", "options": {"Size": "L"}}]
    names = Names([{"ref": "p_aaaaa", "title": "Rain Jacket", "variants": variants}], TODAY)
    arguments = {"item": "$v(jacket|L)", "ends": "$day(+30)", "text": "$5 off"}
    assert names.resolved(arguments) == {"item": "v_bbbbb", "ends": "2027-02-01", "text": "$5 off"}
    assert names.labelled(["v_aaaaa"]) == ["Rain Jacket M"]
    for name in ("$v(Jacket)", "$p(Tent)", "$o", "$v#3"):
        with pytest.raises(Unresolved):
            names.resolved(name)


@given(st.lists(st.text(max_size=6), min_size=1, max_size=6))
def test_a_recorded_name_finds_the_same_thing_under_new_refs(titles):
    def seen(letters):
        refs = [f"p_{letter * 5}" for letter in letters[: len(titles)]]
        return refs, Names([[{"ref": ref, "title": it} for ref, it in zip(refs, titles, strict=True)]], TODAY)

    (old_refs, old), (new_refs, new) = seen("abcdef"), seen("uvwxyz")
    assert new.resolved(old.named(old_refs)) == new_refs


def test_filters_combine_and_a_misspelt_one_is_an_error():
    entries = load_cases([BUILT_IN])
    chosen = select(entries, flows=["orders"], tags=["russian", "interface"])
    assert {(it.case.flow, it.case.family == "interface" or it.case.locale == "ru") for it in chosen} == {
        ("orders", True)
    }
    assert {"gifts" in it.case.skills for it in select(entries, skills={"gifts"})} == {True}
    for wrong in ({"flows": ["order"]}, {"tags": ["safty"]}, {"ids": ["nothing*"]}):
        with pytest.raises(SetupError):
            select(entries, **wrong)


def test_a_git_diff_names_edited_new_and_deleted_skills(tmp_path):
    def write(path, text="a"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    for name in ("kept", "edited", "deleted", "with-notes"):
        write(f"skills/{name}/SKILL.md")
    for command in (
        "init",
        "add .",
        "-c user.name=T -c user.email=t@example.com -c commit.gpgsign=false commit -m a",
    ):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    write("skills/edited/SKILL.md", "b")
    write("own/новый/SKILL.md")
    write("skills/with-notes/more/notes.md")
    write("README.md")
    (tmp_path / "skills/deleted/SKILL.md").unlink()
    assert touched_skills("HEAD", tmp_path / "skills") == {"edited", "deleted", "with-notes", "новый"}
    with pytest.raises(SetupError, match="git says"):
        touched_skills("no-such-branch", tmp_path)
