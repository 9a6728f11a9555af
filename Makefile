PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: dev test lint bench lock

dev: $(READY)
	@$(BIN)/shophand dev $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r tests/bench/peers.lock
	@$(BIN)/python -m tests.bench.side_by_side $(if $(QUICK),--quick) $(ARGS)

lock: $(BIN)/uv
	$(COMPILE) --group dev pyproject.toml -o requirements.lock
	$(COMPILE) --group peers --constraints requirements.lock -o tests/bench/peers.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	@touch $@
