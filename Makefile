PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test test-cluster lint docs reference

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES)

test: .venv/installed
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# Needs root and SLURM; the script says more.
test-cluster: .venv/installed
	tests/cluster/with_slurm.sh $(BIN)/pytest -p no:cacheprovider tests/cluster

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: .venv/installed
	$(BIN)/mkdocs build --strict

# The settings page, the API page and the workflow's schema come from the code.
reference: .venv/installed
	$(BIN)/python docs/generate.py

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
