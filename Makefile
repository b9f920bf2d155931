# `make test PYTHON=python3.15` uses that interpreter, in an environment of its own.
ifdef PYTHON
VERSION := $(shell $(PYTHON) -c 'import platform; print(platform.python_version())')
VENV := .venvs/$(or $(VERSION),$(error PYTHON=$(PYTHON) does not run))
else
VENV := .venv
FOUND = $(shell for python in python3 python3.14 python3.13 python3.12 python3.11 python3.15; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
PYTHON = $(or $(FOUND),$(error Python 3.11 or later is not on PATH; install it, or give PYTHON=PATH))
endif
BIN := $(VENV)/bin
LOWEST := .venvs/lowest
# The second --quiet hides warnings, and leaves errors.
INSTALL := $(BIN)/pip install --quiet --quiet --disable-pip-version-check --prefer-binary
PYTEST := pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: demo test test-lowest lint docs

demo: $(VENV)/installed
	@printf '\n1. A study: three agents on two problems, with feedback about 50 episodes late.\n\n'
	@$(BIN)/belated run synthetic FrozenLake-v1 --agent psvi --agent lpsvi --agent ucbvi \
		--delay poisson:50 --plot demo.png
	@printf '\n2. A verdict on a generated log of 8,000 emails: would another policy have sold more?\n\n'
	@$(BIN)/belated evaluate examples/generated_shop_log.csv --action email --decided sent_at \
		--outcome-at ordered_at --context country --context visits --context device
	@printf '\nFor the `belated` command, run: . $(BIN)/activate\n'

test: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) $(TESTS)

# With the oldest version of each dependency that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/$(PYTEST) $(TESTS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Builds the manual into site/. A broken link or anchor fails it.
docs: $(VENV)/installed-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

$(BIN)/pip:
	@$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	@echo 'Installing Belated in $(VENV). This takes a minute or two.'
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	@echo 'Installing Belated and its development tools in $(VENV). This takes a few minutes.'
	@$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/installed

# The oldest versions have builds for the oldest Python, which uv fetches if it is missing.
# The oldest pandas cannot read the time zones of the newest dateutil.
$(LOWEST)/installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) 'uv>=0.8'
	$(BIN)/uv venv --quiet --clear --python 3.11 $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[test]' \
		'python-dateutil>=2.9'
	touch $@
