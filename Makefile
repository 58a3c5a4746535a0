PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmarks floors

demo: .venv/.core
	$(BIN)/darksector reconstruct

# Each of the two workers keeps to one core.
test: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs/figure.png: .venv/.core
	$(BIN)/darksector compare desi-dr2 cmb des-dovekie --model gp:w_de --model gp:w_dm --model gp:xi --force --out .venv/figure
	cp .venv/figure/functions.png $@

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
