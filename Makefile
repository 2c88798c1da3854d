PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench gpu

demo: .venv/has-jax .venv/has-plot
	$(BIN)/python docs/examples/demo.py

test: .venv/has-test
	$(BIN)/python -m pytest -q -n auto --dist worksteal

lint: .venv/has-lint .venv/has-jax
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# FILTER is a regular expression for the names of cases.
bench: .venv/has-bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m bench '$(FILTER)' --seed $(or $(SEED),0)

# Installs nothing, so that it works offline: PYTHON must have the packages.
gpu: export PYTHONPATH := src:backends:$(PYTHONPATH)
gpu:
	$(PYTHON) -m pytest --gpu -q -n auto --maxprocesses 14 --dist worksteal --ignore tests/core tests
	$(PYTHON) -m bench --gpu '$(FILTER)' --seed $(or $(SEED),0)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
