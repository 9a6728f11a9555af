from decimal import Decimal

import orjson
import pytest

from shophand.errors import SetupError
from shophand.events.audit import Usage
from shophand.model import ModelClient, cost_of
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
