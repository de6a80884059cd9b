# Each target sets up what it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint browser

install: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt --editable .
	mkdir -p .venv/typed
	ln -sfn ../../testbench .venv/typed/driftkit_testbench
	touch $@

demo: install
	$(BIN)/driftkit demo

# The Chromium on PATH, or else Playwright's own.
browser: install
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install --with-deps chromium

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# dbt's pins clash with those of Dagster and mypy, so the test of `export dbt` runs it from an environment of its own.
.venv/dbt/bin/dbt: | install
	$(PYTHON) -m venv .venv/dbt
	.venv/dbt/bin/python -m pip install --quiet --no-compile dbt-core~=1.11.0 dbt-duckdb==1.12.0

test: lint browser .venv/dbt/bin/dbt
	$(BIN)/pytest --numprocesses auto --dist loadfile
