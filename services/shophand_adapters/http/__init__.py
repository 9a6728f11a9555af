"""A shop's systems behind a small HTTP API, in any language. `shophand openapi` describes it."""
