ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test test-cluster lint docs reference

run: .venv/installed
	$(BIN)/corrnet run $(if $(CORES),--cores $(CORES))

# Tests start many interpreters. Where these write no bytecode, each would compile the package.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q corrnet
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# Needs root and SLURM; the script says more.
test-cluster: .venv/installed-dev
	tests/cluster/with_slurm.sh $(BIN)/pytest -p no:cacheprovider tests/cluster

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# The settings page, the API page and the workflow's schema come from the code.
reference: .venv/installed-dev
	$(BIN)/python docs/generate.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev]"
	touch $@
