from decimal import Decimal

import orjson
import pytest

from shophand.errors import SetupError
from shophand.events.audit import Usage
from shophand.model import ModelClient, ModelFailure, cost_of
from shophand.settings.agent import ModelSettings


def test_a_call_is_priced_by_its_family_and_an_unknown_model_as_the_dearest():
    usage = Usage(input=1000, cache_write=2000, cache_read=10_000, output=500)
    assert cost_of(ModelSettings(), "global.anthropic.claude-sonnet-5-6", usage) == Decimal("0.013")
    assert cost_of(ModelSettings(), "claude-next", usage) == Decimal("0.05")


def test_without_credentials_the_error_says_what_to_set():
    with pytest.raises(SetupError, match="ANTHROPIC_API_KEY"):
        ModelClient(ModelSettings())


async def test_vertex_is_a_setting(model, monkeypatch):
    async def token(_):
        return "none"

    # Google's library would otherwise look for credentials on the network.
    monkeypatch.setattr("anthropic.AsyncAnthropicVertex._ensure_access_token", token)
    monkeypatch.setenv("CLOUD_ML_REGION", "europe-west1")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "shop")
    model.driver = lambda _: "Hello."
    client, events = ModelClient(ModelSettings(provider="vertex", base_url=f"{model.url}/v1")), []
    body = {"model": "claude-sonnet-5-6", "max_tokens": 99, "stream": True}
    await client.stream(orjson.dumps(body | {"messages": [{"role": "user", "content": "Hi"}]}), events.append)
    await client.close()
    assert "".join(event.get("delta", {}).get("text", "") for event in events) == "Hello."
    assert model.prompts[0].path.endswith("/models/claude-sonnet-5-6:streamRawPredict")


@pytest.mark.parametrize("provider", ["bedrock", "vertex"])
async def test_a_clouds_missing_credentials_are_a_failure_of_the_model_call(
    provider, model, monkeypatch, tmp_path
):
    # Each names a source that is not there, so neither library goes on to look on the network.
    monkeypatch.setenv("AWS_PROFILE", "no-such-profile")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "no-such-file"))
    for name in ("AWS_REGION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"):
        monkeypatch.setenv(name, "nowhere")
    client = ModelClient(ModelSettings(provider=provider, base_url=model.url))
    body = {"model": "claude-sonnet-5-6", "max_tokens": 9, "messages": []}
    for call in client.stream(orjson.dumps(body), print), client.create(body):
        with pytest.raises(ModelFailure, match=r"^credentials: .*no-such"):
            await call
    await client.close()
