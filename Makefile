PYTHON ?= python3
VENV ?= .venv
MLIR_OPT ?= mlir-opt
PARTS ?= results programs models narrow first_calls distributed
PYTHONS ?= python3.10 python3.13
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# The tests start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint imports lit unit fuzz fuzz-faults wheel installs docs bench figures bench-gpu oldest-triton linalg-inputs clean

demo: $(VENV)/.kopt
	$(BIN)/python examples/demo.py

# `lint` uses one core, so `lit` runs beside it.
test: $(VENV)/.dev
	$(MAKE) --no-print-directory -j2 lint lit
	$(MAKE) --no-print-directory unit

# The slow tests, and more of the sampled cases.
test-all: $(VENV)/.dev
	$(MAKE) --no-print-directory -j2 wheel unit PYTEST_ARGS=--rest

lint: $(VENV)/.dev imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/pyright && ln -sfn ../../compiler build/pyright/kopt
	$(BIN)/pyright --pythonpath $(BIN)/python

# The linter reads one folder as the package, so it gets the two as they are installed.
imports: $(VENV)/.dev
	rm -rf build/imports && mkdir -p build/imports/kopt
	tar -c --exclude __pycache__ tools -C compiler . | tar -x -C build/imports/kopt
	PYTHONPATH=build/imports $(BIN)/lint-imports --no-cache

lit: $(VENV)/.dev
	$(BIN)/lit -sv --no-progress-bar test/lit

unit: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal $(PYTEST_ARGS)

fuzz: $(VENV)/.dev
	cd test/unit && $(BIN)/python -m fuzz $(ARGS)

fuzz-faults: $(VENV)/.dev
	cd test/unit && $(BIN)/python -m fuzz.faults $(ARGS)

wheel: $(VENV)/.kopt
	$(BIN)/python test/install/check.py wheel

installs:
	for python in $(PYTHONS); do $$python test/install/check.py wheel git || exit; done

docs: $(VENV)/.kopt
	$(BIN)/python -m kopt.tools.references docs/reference

bench: $(VENV)/.dev
	$(BIN)/python -m kopt.tools.bench --json build/bench.json $(ARGS)

figures: $(VENV)/.dev
	for part in $(PARTS); do \
		$(BIN)/python -m kopt.tools.bench.page docs/reference/performance.md $$part $(ARGS) || exit; \
	done

# The oldest Triton that pyproject.toml allows.
oldest-triton: $(VENV)/.dev
	$(BIN)/python -m pip install -q --no-deps --upgrade --target build/oldest-triton triton==3.6.0
	PYTHONPATH=$(abspath build/oldest-triton) $(BIN)/pytest -q -n auto --all test/unit/targets/gpu

bench-gpu: $(VENV)/.dev
	$(BIN)/python -m kopt.tools.bench.gpu $(ARGS)

# Needs MLIR 22 and torch-mlir. What they print is committed, so that the tests do not.
linalg-inputs:
	cd test/unit/passes/linalg && $(MLIR_OPT) --split-input-file written.mlir -o custom.mlir \
		--mlir-print-debuginfo
	cd test/unit/passes/linalg && $(MLIR_OPT) --split-input-file written.mlir -o generic.mlir \
		--mlir-print-op-generic
	$(BIN)/python test/unit/passes/linalg/exports.py $(MLIR_OPT)

clean:
	rm -rf $(VENV) build

$(VENV)/.kopt: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.kopt requirements-dev.txt
	$(BIN)/python -m pip install -q --no-compile -r requirements-dev.txt
	touch $@
