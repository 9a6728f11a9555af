PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: dev test lint web bench chaos lock

dev: $(READY)
	@$(BIN)/shophand dev $(ARGS)

# Compiled first, or with PYTHONDONTWRITEBYTECODE set every process that a test starts would do it again.
test: $(READY)
	@$(BIN)/python -m compileall -q -x node_modules shared services evals
	$(BIN)/pytest --numprocesses 3 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

web:
	cd services/shophand_gateway/web && npm ci --ignore-scripts --no-audit --no-fund && npm run check && npm run build

chaos: $(READY)
	@$(BIN)/python -m tests.chaos $(if $(SEED),--seed $(SEED)) $(ARGS)

bench: $(READY)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r tests/bench/peers.lock
	@$(BIN)/python -m tests.bench.side_by_side $(if $(QUICK),--quick) $(ARGS)

lock: $(BIN)/uv
	$(COMPILE) --group dev pyproject.toml -o requirements.lock
	$(COMPILE) --group peers --constraints requirements.lock -o tests/bench/peers.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Shophand needs Python 3.11 or later, and $(PYTHON) is not. Name one: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	@echo "Installing Shophand and its libraries into .venv. This happens once."
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check uv

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	@touch $@
