"""A shop's own tools, from its MCP servers."""
