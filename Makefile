PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks floors

demo: .venv/.core
	$(BIN)/darksector reconstruct

test: .venv/.test
	$(BIN)/pytest -q -n 2

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: .venv/.benchmarks
	$(BIN)/python benchmarks/speed.py $(PARTS)

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.lint .venv/.benchmarks: .venv/.%: .venv/.core
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# The tests, on the lowest version that is declared of each dependency.
floors: .venv/.core
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear .venv/floors
	$(BIN)/uv pip install --quiet --python .venv/floors --resolution lowest-direct --editable ".[test]"
	.venv/floors/bin/pytest -q -n 2
