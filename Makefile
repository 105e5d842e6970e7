PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-bounds

demo: .venv/runtime
	$(BIN)/unbraid split examples/app.log

test: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto

# Every kernel compiles again, with a check on each index.
test-bounds: .venv/development
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses auto

.venv/runtime: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/development: .venv/runtime
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
