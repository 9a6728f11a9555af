import json
import os
import subprocess
import sys
from xml.etree import ElementTree

from tests.evals.snapshots import HEAD, result, run_of

BROKEN = "cases:\n  greets: {person: 'staff:a', message: Hi, expect: {text: hello}, reference: Goodbye}\n"


def shophand_eval(folder, *arguments, **variables):
    command = [sys.executable, "-m", "shophand_cli", "eval", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


def test_a_failing_run_exits_with_1_writes_every_report_and_compares_as_broken(tmp_path, mongodb_url):
    (tmp_path / "suite.yaml").write_text("demo: false\n")
    (tmp_path / "cases.yaml").write_text(HEAD + BROKEN)
    outputs = "--json", "--out", "after.json", "--junit", "out/junit.xml", "--html", "out/report.html"
    done = shophand_eval(tmp_path, "run", "cases.yaml", *outputs, SHOPHAND_MONGODB__URL=mongodb_url)
    assert done.returncode == 1
    run = json.loads(done.stdout)
    assert (run["driver"], run["summary"]["counts"]) == ("scripted", {"failed": 1})
    assert "check of the harness" in ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite").get(
        "name"
    )
    assert "Goodbye" in (tmp_path / "out/report.html").read_text()

    passed = result("greets", "p").model_copy(update={"digest": run["cases"][0]["digest"]})
    (tmp_path / "before.json").write_text(run_of(passed, driver="scripted").model_dump_json())
    compared = shophand_eval(tmp_path, "compare", "before.json", "after.json")
    assert compared.returncode == 1
    assert 'greets: text: expected "hello", and is "Goodbye"' in compared.stdout


def test_what_needs_a_key_says_so(tmp_path):
    done = shophand_eval(tmp_path, "run", "--record", "recordings")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: This needs a live model. Set ANTHROPIC_API_KEY, or model.provider.\n",
    )
