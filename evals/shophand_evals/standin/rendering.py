"""Turns a driver's reply into the API's message and its stream of events."""

import json
import secrets
from itertools import accumulate, pairwise

import orjson

from shophand_evals.standin.prefixes import tokens_in
from shophand_evals.standin.prompt import Prompt
from shophand_evals.standin.rejection import Json
from shophand_evals.standin.replies import Call, Deltas, Fault, Reply, Text, Thinking, Wait
from shophand_evals.standin.signatures import Signer

Step = Json | Wait | Fault
_DELTA_CHARS = 16
_MOST_DELTAS = 500


class Rendering:
    """`steps` are the events to stream, with pauses, up to the first fault; `message` is the whole."""

    def __init__(self, reply: Reply, prompt: Prompt, usage: Json, signer: Signer) -> None:
        opening: Json = {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": prompt.model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {**usage, "output_tokens": 0},
        }
        self.steps: list[Step] = [{"type": "message_start", "message": opening}]
        self.output_tokens = 0
        self._content: list[Json] = []
        self._add_blocks(reply, prompt, signer)

        called = any(block["type"] == "tool_use" for block in self._content)
        ending: Json = {
            "stop_reason": reply.stop_reason or ("tool_use" if called else "end_turn"),
            "stop_sequence": None,
        }
        if reply.stop_reason == "refusal":
            ending["stop_details"] = {"type": "refusal", "category": None, "explanation": None}
        usage = {**usage, "output_tokens": self.output_tokens}
        self.message = {**opening, **ending, "content": self._content, "usage": usage}
        if not isinstance(self.steps[-1], Fault):
            totals = {name: count for name, count in usage.items() if name != "cache_creation"}
            self.steps += [{"type": "message_delta", "delta": ending, "usage": totals}]
            self.steps += [{"type": "message_stop"}]

    def _add_blocks(self, reply: Reply, prompt: Prompt, signer: Signer) -> None:
        thinking = prompt.body.get("thinking", {})
        for block in reply.blocks:
            if isinstance(block, Text):
                self._add_text(block)
            elif isinstance(block, Thinking):
                if thinking.get("type") != "disabled":
                    self._add_thinking(block, thinking.get("display") in ("summarized", "updates"), signer)
            elif isinstance(block, Call):
                if prompt.may_call:
                    self._add_call(block)
            else:
                self.steps.append(block)
                if not isinstance(block, Wait):
                    return

    def _add_text(self, block: Text) -> None:
        deltas = [{"type": "text_delta", "text": part} for part in _split(block.text, block.deltas)]
        self._add({"type": "text", "text": block.text}, {"text": ""}, [*deltas], block.text)

    def _add_thinking(self, block: Thinking, displayed: bool, signer: Signer) -> None:
        text = block.text if displayed else ""
        signature = signer.sign(text)
        self._add(
            {"type": "thinking", "thinking": text, "signature": signature},
            {"thinking": "", "signature": ""},
            [
                *({"type": "thinking_delta", "thinking": part} for part in _split(text, None)),
                {"type": "signature_delta", "signature": signature},
            ],
            block.text,
        )

    def _add_call(self, call: Call) -> None:
        raw = call.input if isinstance(call.input, str) else json.dumps(dict(call.input), ensure_ascii=False)
        # The real API opens with an empty fragment, and sends no other for a call without arguments.
        parts = [""] if call.input == {} else ["", *_split(raw, call.deltas)]
        fragments: list[str | Wait] = [*parts]
        if call.hold:
            at, gate = call.hold
            spans = list(pairwise([0, *sorted({*accumulate(map(len, parts)), at})]))
            fragments = [
                *(raw[start:end] for start, end in spans if end <= at),
                Wait(gate),
                *(raw[start:end] for start, end in spans if end > at),
            ]
        call_id = call.id or f"toolu_{secrets.token_hex(12)}"
        self._add(
            {"type": "tool_use", "id": call_id, "name": call.name, "input": _arguments(raw)},
            {"input": {}},
            [
                f if isinstance(f, Wait) else {"type": "input_json_delta", "partial_json": f}
                for f in fragments
            ],
            call.name + raw,
        )

    def _add(self, block: Json, blanks: Json, deltas: list[Json | Wait], generated: str) -> None:
        index = len(self._content)
        self._content.append(block)
        self.output_tokens += tokens_in(generated.encode())
        self.steps.append({"type": "content_block_start", "index": index, "content_block": block | blanks})
        self.steps += [
            d if isinstance(d, Wait) else {"type": "content_block_delta", "index": index, "delta": d}
            for d in deltas
        ]
        self.steps.append({"type": "content_block_stop", "index": index})


def _arguments(raw: str) -> object:
    """Only a stream can carry invalid JSON; a whole message gets no arguments in its place."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        return {}


def _split(text: str, deltas: Deltas) -> list[str]:
    if deltas is None:
        deltas = min(-(-len(text) // _DELTA_CHARS), _MOST_DELTAS)
    if isinstance(deltas, int):
        count = min(max(deltas, 1), len(text))
        return [text[len(text) * n // count : len(text) * (n + 1) // count] for n in range(count)]
    if "".join(deltas) != text:
        raise ValueError(f"The deltas {deltas!r} do not add up to {text!r}")
    return list(deltas)
