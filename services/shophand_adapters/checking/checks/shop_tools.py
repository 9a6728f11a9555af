"""Whether the settings describe an MCP server's tools as the server does. No tool is called."""

from shophand.backend.contract import Capability
from shophand.backend.shop_tools import ShopActions, ShopTools
from shophand_adapters.checking.check import Check, Failed, Skipped, expect
from shophand_adapters.checking.probe import Probe, Unreachable
from shophand_adapters.remote import BadAnswer

_SCHEMA_TYPES = {"product": {"string"}, "order": {"string"}, "integer": {"integer", "number"}}


def _described_rightly(of: type[Capability]) -> Check:
    async def run(probe: Probe) -> None:
        from shophand_adapters.mcp.tools import McpTools

        backend = probe.backend[of.capability]
        if not isinstance(backend, McpTools):
            raise Skipped("These tools are not an MCP server's.")
        chosen = {name: it for name, it in backend.mounted.items() if it.tool.capability == of.capability}
        try:
            listed = {server: await server.tools() for server in {it.server for it in chosen.values()}}
        except BadAnswer as bad:
            raise Unreachable(f"tools/list: {bad}", bad.fix) from None
        except TimeoutError:
            raise Unreachable(
                "tools/list did not answer in time.", "Answer within the server's timeout."
            ) from None
        for name, mounted in chosen.items():
            tool, theirs = mounted.tool, listed[mounted.server].get(mounted.remote_name)
            if theirs is None:
                raise Failed(f"The server has no tool {mounted.remote_name}.")
            writes = theirs.annotations and theirs.annotations.read_only_hint is False
            expect(
                not (tool.read_only and writes),
                f"{name} is marked read_only, and the server says that it writes.",
            )
            sent = {argument: it.type for argument, it in tool.arguments.items()}
            always = {argument for argument, it in tool.arguments.items() if it.required}
            if tool.person_argument:
                sent[tool.person_argument] = "string"
                always.add(tool.person_argument)
            lacking = set(theirs.input_schema.get("required", ())) - always
            expect(not lacking, f"{name}: the server requires {', '.join(sorted(lacking))}.")
            for argument, ours in sent.items():
                schema = theirs.input_schema.get("properties", {}).get(argument)
                expect(schema is not None, f"{name}: the server has no argument {argument}.")
                wanted = schema.get("type") if isinstance(schema, dict) else None
                fits = not isinstance(wanted, str) or wanted in _SCHEMA_TYPES.get(ours, {ours})
                expect(fits, f"{name}: the server takes {argument} as {wanted}, not {ours}.")

    fix = "Make the tool's table in the adapter's options agree with the server."
    return Check(of.capability, "the settings describe tools that the server has", fix, run)


READS = _described_rightly(ShopTools)
ACTIONS = _described_rightly(ShopActions)
