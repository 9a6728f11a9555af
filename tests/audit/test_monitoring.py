"""The dashboard and the alerts. test_whole_shop.py checks that a running shop has samples of what they name."""

import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from shophand import metrics
from shophand_cli import wiring
from tests.audit.harness import DEPLOY, expressions
from tests.support.servers import unavailable

DECLARED = {it._name: it for it in vars(metrics).values() if isinstance(it, MetricWrapperBase)}


@pytest.fixture(scope="module")
def promtool():
    # conda-forge's prometheus package leaves it out.
    if not (path := shutil.which("promtool")):
        unavailable("promtool is not on PATH; Debian has it in the package prometheus")

    def run(*arguments):
        done = subprocess.run([path, *arguments], capture_output=True, text=True, cwd=DEPLOY / "prometheus")
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_promtool_accepts_the_configuration_and_every_query(promtool, tmp_path):
    promtool("check", "config", "prometheus.yml")
    rules = [{"record": f"query{n}", "expr": query} for n, query in enumerate(expressions())]
    (tmp_path / "queries.yml").write_text(yaml.safe_dump({"groups": [{"name": "all", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "queries.yml")


def test_alerts_fire_when_they_should_and_only_then(promtool):
    promtool("test", "rules", "alerts.test.yml")


def test_queries_use_every_metric_and_only_labels_that_it_has():
    used = set()
    for query in expressions():
        grouped = {label for by in re.findall(r"by \((.*?)\)", query) for label in by.split(", ")}
        for name, selector in re.findall(r"(shophand_\w+?)(?:_total|_bucket|_count)?\b(\{.*?\})?", query):
            used.add(name)
            assert grouped | set(re.findall(r"(\w+)[=!]", selector)) <= {"le", *DECLARED[name]._labelnames}, (
                query
            )
    assert used == set(DECLARED)


def test_every_service_is_scraped():
    [job] = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert sorted(job["dns_sd_configs"][0]["names"]) == sorted(wiring.services())
