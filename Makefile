PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The tests start Relay many times, and without bytecode each start compiles it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test format

demo: .venv/installed
	$(BIN)/relay demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	$(BIN)/python -m compileall -q relay
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --no-compile --editable '.[dev]'
	touch $@
