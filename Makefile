PYTHON ?= python3
BIN := .venv/bin
ENGINE := $(wildcard src/clew/tracing/engine/*/*.[ch])

.PHONY: demo test lint headers test-all test-windows

demo: .venv/installed
	$(BIN)/clew slice --printed "Total due" examples/invoice.py

test: .venv/installed-test
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m pytest -q -n auto -m "not browser and not graphviz"

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tools.engine_layers
	$(BIN)/clang-format --dry-run --Werror $(ENGINE)

# After a change to the summary's schema or the catalogue's vocabulary.
headers: .venv/installed
	$(BIN)/python -m clew.tracing.summary.headers src/clew/tracing/engine

# Every supported Python, the sanitizers, and installing from a wheel, an sdist and git.
test-all: .venv/installed-lint
	$(BIN)/nox

# A wheel for Windows, under Wine. ARGS go to tools/windows.py.
test-windows: .venv/installed-wine
	$(BIN)/python -m tools.windows $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(ENGINE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml setup.py $(ENGINE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ .venv/installed
