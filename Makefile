PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs weights benchmark

demo: $(VENV)/.installed  ## Classify the samples and write report.html
	rm -f demo.duckdb demo.duckdb.wal
	$(BIN)/tracelens classify sample_traces/ --db demo.duckdb
	$(BIN)/tracelens report --db demo.duckdb -o report.html

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed-dev  ## Write the pages that are made from the code
	$(BIN)/python -m tests.generated_docs

weights: $(VENV)/.installed  ## Train the shipped model again
	$(BIN)/tracelens train taxonomy --no-corrections

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m tests.benchmarks.throughput

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q tracelens
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
