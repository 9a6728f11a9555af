"""Facts about a person. The memory service writes them; the agent and a gateway read them through here."""
