PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-all lint docs reference

demo: $(VENV)/.installed
	$(BIN)/grader grade mazes samples/mazes/first_route

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -q -n auto --dist loadscope -m "not slow"

test-all: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -q -n auto --dist loadscope

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A warning fails the build, and a broken link or anchor is a warning.
docs: $(VENV)/.installed-docs
	rm -rf dist/site
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs . dist/site
	@echo "Open dist/site/docs/index.html"

reference: $(VENV)/.installed
	$(BIN)/python scripts/write_reference.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[wasm]'
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[docs]'
	touch $@
