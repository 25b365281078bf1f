PYTHON ?= python3
BIN := .venv/bin

.PHONY: test demo benchmark

test: .venv/test
	$(BIN)/pytest -n auto --maxprocesses 4

demo: .venv/examples
	$(BIN)/python examples/demo.py

benchmark: .venv/benchmark
	$(BIN)/python benchmarks/run.py $(SECTIONS)

# Each file records that its packages are installed.
.venv/examples: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[examples]"
	touch $@

.venv/test .venv/benchmark: .venv/examples
	$(BIN)/pip install --quiet --group $(@F)
	touch $@
