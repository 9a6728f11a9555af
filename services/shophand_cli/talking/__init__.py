"""A conversation in the terminal, for `ask` and `chat`."""
