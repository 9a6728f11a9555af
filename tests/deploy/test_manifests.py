"""What can be checked of the deployment files without Docker or a cluster."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from shophand.errors import SetupError
from shophand.settings import Settings, load_settings
from shophand_cli import wiring
from shophand_cli.local.programs import program
from shophand_cli.provisioning import RIGHTS
from tests.support.servers import unavailable

ROOT = Path(__file__).parents[2]
SECRETS = {"ANTHROPIC_API_KEY": "k", "APPROVAL_KEY": "a" * 32, "GATEWAY_SECRET": "g" * 32}


def tool(name, package, *words, env=None):
    try:
        command = [program(name, package), *words]
    except SetupError as error:
        unavailable(str(error))
    return subprocess.run(command, cwd=ROOT, env=os.environ | (env or {}), capture_output=True, text=True)


def compose(env):
    words = ("--env-file", os.devnull, "--profile", "monitoring", "config", "--format", "json")
    return tool("docker-compose", "docker-compose", *words, env=env)


def test_every_service_has_kafka_rights():
    assert set(RIGHTS) == set(wiring.services())


def test_compose_runs_every_service_with_valid_settings_and_only_its_own_secrets(monkeypatch):
    services = json.loads(compose(SECRETS).stdout)["services"]
    holders = {secret: [] for secret in SECRETS}
    for name in wiring.services():
        assert services[name]["command"] == ["serve", name]
        with monkeypatch.context() as patch:
            for variable, value in services[name]["environment"].items():
                patch.setenv(variable, value)
            assert load_settings().kafka.servers == "kafka:9092"
        for secret, value in SECRETS.items():
            holders[secret] += [name] * (value in services[name]["environment"].values())
    assert list(holders.values()) == [["agent", "memory"], ["approval", "gateway"], ["gateway"]]
    assert {port["host_ip"] for it in services.values() for port in it.get("ports", ())} == {"127.0.0.1"}
    mounted = [v["source"] for it in services.values() for v in it.get("volumes", ()) if v["type"] == "bind"]
    assert [path for path in mounted if not Path(path).exists()] == []


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_for_a_secret(missing):
    assert missing in compose(SECRETS | {missing: ""}).stderr


def test_kubernetes_gets_a_deployment_and_a_scaler_for_every_service():
    built = list(
        yaml.safe_load_all(tool("kubectl", "kubernetes-client", "kustomize", "deploy/kubernetes").stdout)
    )
    by_kind = {
        kind: {it["metadata"]["name"]: it for it in built if it["kind"] == kind}
        for kind in {it["kind"] for it in built}
    }
    assert (
        set(by_kind["Deployment"])
        == set(by_kind["ScaledObject"])
        == {f"shophand-{n}" for n in wiring.services()}
    )
    ((settings_name, settings),) = by_kind["ConfigMap"].items()
    assert Settings.model_validate(tomllib.loads(settings["data"]["shophand.toml"])).kafka.tls
    for name, deployment in by_kind["Deployment"].items():
        pod = deployment["spec"]["template"]
        assert f"shophand-{pod['metadata']['labels']['app.kubernetes.io/component']}" == name
        assert pod["spec"]["containers"][0]["envFrom"] == [{"secretRef": {"name": name}}]
        assert pod["spec"]["volumes"][0]["configMap"]["name"] == settings_name
