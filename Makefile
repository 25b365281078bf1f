# Each recipe is one Python command, so that it also runs in Windows' cmd.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_PYTHON := ".venv/Scripts/python.exe"
else
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
endif
TOUCH = $(VENV_PYTHON) -c "import pathlib; pathlib.Path('$@').touch()"

.PHONY: test demo benchmark

test: .venv/test
	$(VENV_PYTHON) -m pytest -n auto --maxprocesses 4

demo: .venv/examples
	$(VENV_PYTHON) examples/demo.py

benchmark: .venv/benchmark
	$(VENV_PYTHON) benchmarks/run.py $(SECTIONS)

# Each file records that its packages are installed.
.venv/examples: pyproject.toml
	$(PYTHON) -m venv .venv
	$(VENV_PYTHON) -m pip install --quiet --editable ".[examples]"
	$(TOUCH)

.venv/test .venv/benchmark: .venv/examples
	$(VENV_PYTHON) -m pip install --quiet --group $(@F)
	$(TOUCH)
