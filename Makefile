PYTHON ?= python3
BIN := .venv/bin

# With no C++ compiler on the path, pip brings one.
COMPILER := $(if $(shell command -v clang++ || command -v g++),,.venv/has-cpp)

QUICK := $(addprefix tests/,base engine opdef runtime python/test_language.py \
	cpp/test_field_faults.py cpp/test_twins.py)

.PHONY: demo quick test lint bench

demo: .venv/has-core $(COMPILER)
	$(BIN)/ascend-sim demo

quick: .venv/has-test $(COMPILER)
	$(BIN)/python -m pytest -m "not slow and not numeric" $(QUICK) $(ARGS)

test: .venv/has-test $(COMPILER)
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/lint_cpp.py

bench: .venv/has-test .venv/has-bench $(COMPILER)
	$(BIN)/python -m pytest bench $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
