import asyncio
import json
import os
import sys

from aiohttp import web
from aiohttp.test_utils import TestServer as Receiver
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.audit.harness import DEPLOY
from tests.support.servers import SECRET


def attributes(span):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in span.attributes}


async def exported_by_a_shop(settings):
    bodies = []

    async def receive(request):
        bodies.append(await request.read())
        return web.Response(content_type="application/x-protobuf")

    app = web.Application()
    app.router.add_post("/v1/traces", receive)
    async with Receiver(app, host="127.0.0.1") as receiver:
        tables = {
            "MONGODB": {
                "url": settings.mongodb.url.get_secret_value(),
                "database": settings.mongodb.database,
            },
            "KAFKA": settings.kafka.model_dump(mode="json", exclude_unset=True),
            "GATEWAY": {"secret": SECRET, "port": 0},
            "TELEMETRY": {"otlp_endpoint": str(receiver.make_url("/v1/traces"))},
        }
        env = os.environ | {f"SHOPHAND_{name}": json.dumps(table) for name, table in tables.items()}
        shop = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "tests.audit.traced", env=env, cwd=DEPLOY.parent
        )
        try:
            assert await asyncio.wait_for(shop.wait(), 110) == 0
        finally:
            if shop.returncode is None:
                shop.kill()
    return b"".join(bodies)  # Joined, protobuf messages read as one.


async def test_one_trace_follows_a_turn_through_every_service_and_holds_no_text(kafka_settings):
    raw = await exported_by_a_shop(kafka_settings)
    resources = ExportTraceServiceRequest.FromString(raw).resource_spans
    every = [span for resource in resources for scope in resource.scope_spans for span in scope.spans]
    root = min((it for it in every if it.name == "POST /v1/turns"), key=lambda it: it.start_time_unix_nano)
    spans = {span.span_id: span for span in every if span.trace_id == root.trace_id}

    def path(span):
        return [*path(spans[span.parent_span_id]), span.name] if span.parent_span_id else [span.name]

    def passes(*beginnings):
        """Whether some span is reached from the root through spans with such names, in this order."""
        paths = (iter(path(span)) for span in spans.values())
        return any(all(any(it.startswith(name) for it in steps) for name in beginnings) for steps in paths)

    turn = ("POST /v1/turns", "process conversation.turns")
    assert passes(*turn, "chat claude")
    assert passes(*turn, "execute_tool", "process tools.requests.builtin")
    assert passes(*turn, "execute_tool", "process changes.requests", "process tools.requests.builtin")
    assert passes(*turn, "process conversation.finished", "chat claude")

    by_operation = {
        attributes(span).get("gen_ai.operation.name"): attributes(span) for span in spans.values()
    }
    assert by_operation["invoke_agent"]["gen_ai.agent.name"] == "staff"
    assert by_operation["execute_tool"].keys() >= {"gen_ai.tool.name", "gen_ai.tool.call.id"}
    assert by_operation["chat"]["gen_ai.provider.name"] == "anthropic"
    assert by_operation["chat"]["gen_ai.usage.input_tokens"] > 0
    [refused] = [span for span in every if span.name == "execute_tool load_skill"]
    assert (refused.status.code, refused.status.message) == (refused.status.STATUS_CODE_ERROR, "")
    assert [word for word in (b"secret", b"trowel", b"boss", b"127.0.0.1") if word in raw.lower()] == []
