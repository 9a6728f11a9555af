"""A Vendure channel as a backend, over its Shop and Admin APIs."""
