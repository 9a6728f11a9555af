"""How the Claude API, Foundry, Vertex and Bedrock differ on the wire."""

import base64
import struct
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import orjson

from shophand_evals.standin.rejection import Json, Rejected

ROUTES = (
    "/v1/messages",
    "/anthropic/v1/messages",
    "/model/{model:.+}/{bedrock:invoke|invoke-with-response-stream}",
    "/{version:(?:v1/)?}projects/{project}/locations/{region}/publishers/anthropic/models/"
    "{model:[^/:]+}:{vertex:rawPredict|streamRawPredict}",
)
_BEDROCK_EXCEPTIONS = {
    "overloaded_error": "serviceUnavailableException",
    "rate_limit_error": "throttlingException",
    "invalid_request_error": "validationException",
    "timeout_error": "modelTimeoutException",
}


@dataclass(frozen=True)
class Framing:
    content_type: str
    frame: Callable[[Json], bytes]


def _server_sent_event(event: Json) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), orjson.dumps(event))


def _aws_event(event: Json) -> bytes:
    """One frame of AWS's event stream: two lengths, their CRC, string headers, a payload, a CRC of it all."""
    if event["type"] == "error":
        name = _BEDROCK_EXCEPTIONS.get(event["error"]["type"], "internalServerException")
        headers = {":message-type": "exception", ":exception-type": name}
        payload = orjson.dumps({"message": event["error"]["message"]})
    else:
        headers = {":message-type": "event", ":event-type": "chunk"}
        payload = orjson.dumps({"bytes": base64.b64encode(orjson.dumps(event)).decode()})
    packed = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in {**headers, ":content-type": "application/json"}.items()
    )
    lengths = struct.pack(">II", 16 + len(packed) + len(payload), len(packed))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + packed + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def framing_for(route: Mapping[str, str]) -> Framing:
    if "bedrock" in route:
        return Framing("application/vnd.amazon.eventstream", _aws_event)
    return Framing("text/event-stream", _server_sent_event)


def read_request(raw: bytes, route: Mapping[str, str], headers: Mapping[str, str]) -> tuple[Json, set[str]]:
    """The body as the Claude API would have received it, and the betas that are switched on."""
    try:
        body = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        raise Rejected(f"The request body is not valid JSON: {error}") from error
    if not isinstance(body, dict):
        raise Rejected("body: Input should be an object")
    betas = {beta.strip() for beta in headers.get("anthropic-beta", "").split(",") if beta}
    if "model" not in route:
        return body, betas
    if not body.pop("anthropic_version", None):
        raise Rejected("anthropic_version: Field required")
    for name in ("model", "stream") if "bedrock" in route else ("model",):
        if name in body:
            raise Rejected(f"{name}: Extra inputs are not permitted")
    body["model"] = route["model"]
    if "bedrock" in route:
        body["stream"] = route["bedrock"] != "invoke"
        betas = set(body.pop("anthropic_beta", ()))
    return body, betas
