# Every target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A package names its siblings by folder, which pip cannot reconcile with editable installs of them.
PIP := SKYSIFT_RELEASE=1 $(BIN)/python -m pip install --quiet --constraint constraints.txt

PACKAGES := tables core $(patsubst %/pyproject.toml,%,$(wildcard plugins/*/pyproject.toml))
LIGHT := $(filter-out plugins/gnn plugins/dgl plugins/dask,$(PACKAGES))
DECLARED := constraints.txt pyproject.toml $(PACKAGES:%=%/pyproject.toml)
BENCHMARKS := $(filter-out %_peer.py,$(shell grep -l '^if __name__' benchmarks/*.py))

.PHONY: demo test lint reference docs dist test-installs benchmark

demo: $(VENV)/light.stamp
	$(BIN)/skysift demo -o skysift-demo

test: $(VENV)/full.stamp
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/full.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy hatch_build.py $(PACKAGES:%=%/src) $(wildcard examples/*/src)
	$(BIN)/lint-imports

reference: $(VENV)/full.stamp
	$(BIN)/python docs/write_reference.py

docs: $(VENV)/full.stamp
	$(BIN)/mkdocs build --strict

dist: $(VENV)/full.stamp
	rm -rf dist
	for package in . $(PACKAGES); do \
		SKYSIFT_RELEASE=1 $(BIN)/python -m build --no-isolation --outdir dist $$package >/dev/null || exit; \
	done

# Installs the last commit and the wheels into new environments, so it needs the package index.
test-installs: dist
	$(BIN)/pytest tests/installs.py

benchmark: $(VENV)/full.stamp
	failed=0; for script in $(BENCHMARKS); do $(BIN)/python $$script || failed=1; done; exit $$failed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'

$(VENV)/light.stamp: $(DECLARED) | $(BIN)/python
	$(PIP) $(LIGHT:%=--editable ./%)
	touch $@

$(VENV)/full.stamp: $(DECLARED) | $(BIN)/python
	$(PIP) --group dev $(PACKAGES:%=--editable ./%)
	touch $@ $(VENV)/light.stamp
