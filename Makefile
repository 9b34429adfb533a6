# Each target sets up what it needs: a virtual environment in .venv, and SDCC if it is missing.

PYTHON ?= python3
PYTHON_313 ?= python3.13
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
export PLATFORMIO_SETTING_ENABLE_TELEMETRY := no
export PLATFORMIO_DISABLE_UPGRADE_CHECK := true

EXTENSION_SOURCES := $(shell find firmware codegen host -name '*.[ch]' -o -name '*.inc' -o -name ffi_build.py)
HOST_C := $(shell find firmware/kernel codegen host -name '*.c')

.PHONY: demo test test-home-assistant lint bench setup clean

demo: setup
	$(BIN)/host demo

# By default the files with the fewest tests would run last, and those are among the longest.
test: setup .venv/.dev
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder $(ARGS)

# Home Assistant Core needs Python 3.13, so it gets an environment of its own.
test-home-assistant: setup .venv/.dev .venv/home-assistant/.installed
	HOME_ASSISTANT_PYTHON=.venv/home-assistant/bin/python $(BIN)/pytest tests/home_assistant/check_entities.py $(ARGS)

lint: setup .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cppcheck --quiet --error-exitcode=1 --inline-suppr --enable=warning,style,performance,portability \
		--std=c11 -U__SDCC -Ifirmware -Ifirmware/kernel firmware codegen host
	$(CC) -std=c11 -Wall -Wextra -Werror -fsyntax-only -Ifirmware -Ifirmware/kernel $(HOST_C)
	$(BIN)/pio run --silent

bench: setup .venv/.dev .venv/.bench
	$(BIN)/python -m tests.benchmarks $(ARGS)

setup: .venv/.installed
	@tools/get-sdcc .tools $(BIN)

.venv/.installed: pyproject.toml setup.py $(EXTENSION_SOURCES)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.bench: pyproject.toml | .venv/.installed
	$(BIN)/pip install --quiet --editable '.[$(subst .,,$(suffix $@))]'
	touch $@

.venv/home-assistant/.installed: tests/home_assistant/requirements.txt | .venv/.installed
	$(PYTHON_313) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf .venv .tools .pio build
