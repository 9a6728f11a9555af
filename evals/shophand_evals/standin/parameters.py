"""The API's rules for a request's top-level parameters."""

from collections.abc import Set

from shophand_evals.standin.models import MAX_OUTPUT_TOKENS, traits_of
from shophand_evals.standin.rejection import Json, Rejected, check_fields

_REQUIRED = {"model", "max_tokens", "messages"}
_OPTIONAL = {
    "cache_control",
    "compaction",
    "container",
    "context_management",
    "diagnostics",
    "inference_geo",
    "metadata",
    "output_config",
    "service_tier",
    "speed",
    "stop_sequences",
    "stream",
    "system",
    "thinking",
    "tool_choice",
    "tools",
}
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_EDIT_BETAS = {
    "clear_tool_uses_20250919": "context-management-2025-06-27",
    "compact_20260112": "compact-2026-01-12",
}


def require_beta(beta: str, betas: Set[str], path: str) -> None:
    if beta not in betas:
        raise Rejected(f"{path}: Extra inputs are not permitted without the beta header {beta}")


def check_parameters(body: Json, betas: Set[str]) -> None:
    check_fields(body, "", _REQUIRED, _OPTIONAL)
    if not isinstance(body["model"], str):
        raise Rejected("model: Input should be a string")
    if body.get("metadata") is not None:
        check_fields(body["metadata"], "metadata", set(), {"user_id"})
    _check_output(body)
    _check_thinking(body, betas)
    _check_tool_choice(body)
    _check_max_tokens(body)
    _check_context_editing(body, betas)


def _check_output(body: Json) -> None:
    config = body.get("output_config", {})
    check_fields(config, "output_config", set(), {"effort", "format"})
    if config.get("effort") not in (None, *_EFFORTS):
        raise Rejected(f"output_config.effort: Input should be one of {', '.join(_EFFORTS)}")
    if config.get("format") is not None:
        check_fields(config["format"], "output_config.format", {"type", "schema"})
        if config["format"]["type"] != "json_schema":
            raise Rejected("output_config.format.type: Input should be 'json_schema'")


def _check_thinking(body: Json, betas: Set[str]) -> None:
    if "thinking" not in body:
        return
    thinking = body["thinking"]
    check_fields(thinking, "thinking", {"type"}, {"display", "block_binding"})
    if thinking["type"] not in traits_of(body["model"]).thinking_types:
        raise Rejected(f"thinking.type: {thinking['type']!r} is not supported by {body['model']}")
    effort = body.get("output_config", {}).get("effort")
    if thinking["type"] == "between_tools" and effort in ("xhigh", "max"):
        raise Rejected(f"thinking.type: 'between_tools' is not supported at effort {effort}")
    if thinking.get("display") not in (None, "summarized", "omitted", "updates"):
        raise Rejected("thinking.display: Input should be 'summarized' or 'omitted'")
    if thinking.get("display") == "updates" and not betas:
        raise Rejected("thinking.display: 'updates' needs a beta header")
    if "block_binding" in thinking:
        path = "thinking.block_binding"
        require_beta("thinking-binding-controls-2026-08-01", betas, path)
        check_fields(thinking["block_binding"], path, set(), {"prefix_mismatch_behavior"})
        if thinking["type"] != "adaptive":
            raise Rejected(f"{path}: not permitted while thinking is off")


def _forces_a_tool(body: Json) -> bool:
    return body.get("tool_choice", {}).get("type") in ("any", "tool")


def _check_tool_choice(body: Json) -> None:
    choice = body.get("tool_choice", {"type": "auto"})
    check_fields(choice, "tool_choice", {"type"}, {"name", "disable_parallel_tool_use"})
    if choice["type"] not in ("auto", "none", "any", "tool"):
        raise Rejected("tool_choice.type: Input should be 'auto', 'none', 'any' or 'tool'")
    if choice["type"] == "none":
        check_fields(choice, "tool_choice", {"type"})
    if _forces_a_tool(body) and not traits_of(body["model"]).forces_tools:
        raise Rejected(f"tool_choice: type {choice['type']!r} is not supported by {body['model']}")


def _check_max_tokens(body: Json) -> None:
    limit = body["max_tokens"]
    if type(limit) is not int or not 0 <= limit <= MAX_OUTPUT_TOKENS:
        raise Rejected(f"max_tokens: Input should be an integer from 0 to {MAX_OUTPUT_TOKENS}")
    needs_output = body.get("stream") or body.get("output_config", {}).get("format") or _forces_a_tool(body)
    if limit == 0 and needs_output:
        raise Rejected("max_tokens: 0 cannot be used with stream, an output format or a forced tool")


def _check_context_editing(body: Json, betas: Set[str]) -> None:
    """The stand-in checks these fields' headers, but does not edit the context."""
    if "compaction" in body:
        require_beta("compact-2026-09-04", betas, "compaction")
        if "context_management" in body:
            raise Rejected("compaction: cannot be used with context_management")
    if "context_management" in body:
        check_fields(body["context_management"], "context_management", {"edits"})
        for edit in body["context_management"]["edits"]:
            beta = _EDIT_BETAS.get(edit["type"], "context-management-2025-06-27")
            require_beta(beta, betas, "context_management")
