"""A run as JUnit XML: one test for each case."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shophand_evals.reports.results import Run

_TAGS = {"failed": "failure", "error": "error", "stale": "error", "unjudged": "skipped", "skipped": "skipped"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(run: Run) -> str:
    suite = Element("testsuite", name=f"shophand eval: {run.label}", time=str(run.seconds))
    SubElement(SubElement(suite, "properties"), "property", name="driver", value=run.driver)
    for case in run.cases:
        seconds = sum(trial.figures.seconds for trial in case.trials if trial.figures)
        test = SubElement(suite, "testcase", classname=f"{case.flow}.{case.family}", name=case.id)
        test.set("time", f"{seconds:.3f}")
        if tag := _TAGS.get(case.worst.status):
            message = f"{case.worst.status}: {case.count('passed')} of {len(case.trials)} trials passed"
            SubElement(test, tag, message=message).text = "\n".join([case.where, *case.worst.reasons])
    gates = SubElement(suite, "testcase", classname="gates", name="the run meets its gates")
    if run.missed:
        SubElement(gates, "failure", message=run.missed[0]).text = "\n".join(run.missed)
    for total, tag in (("tests", "."), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return _NOT_IN_XML.sub("", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n')
