PYTHON ?= python3
BIN := .venv/bin
# More arguments for pytest, as in: make test ARGS="tests/claims -x"
ARGS ?=
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile -ra

.PHONY: demo test test-quick lint lint-code lint-format lint-types lint-imports develop models

demo: .venv/base-installed
	$(BIN)/engramlint check examples/bookshelf --fail-on never

# A test whose outside part is absent is skipped, and says how to get that part.
test: models
	$(PYTEST) $(ARGS)

test-quick: develop
	$(PYTEST) -m "not model and not export" $(ARGS)

lint: lint-code lint-format lint-types lint-imports

lint-code: develop
	$(BIN)/ruff check .

lint-format: develop
	$(BIN)/ruff format --check .

lint-types: develop
	$(BIN)/mypy

lint-imports: develop
	$(BIN)/lint-imports

develop: .venv/tools-installed

models: develop
	$(BIN)/engramlint model pull --judge tuned
	$(BIN)/engramlint model pull --judge stock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/base-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/tools-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test,lint,postgres,lsp,llm]"
	@touch $@ .venv/base-installed
