# `make demo` and `make test` need only Python 3.11 or later. Both install into ./.venv.
PYTHON ?= python3
BIN := .venv/bin

# The tests drive these real programs, and skip what needs one that is missing.
PROGRAMS := apertium apertium-eng-spa chromium libreoffice-writer

.PHONY: demo test lint install programs

demo: install
	$(BIN)/tolka demo -o tolka-demo

test:
	$(MAKE) --jobs 2 lint programs
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

programs:
	@if ! command -v apt-get >/dev/null || dpkg -s $(PROGRAMS) >/dev/null 2>&1; then :; \
	elif [ "$$(id -u)" = 0 ]; then apt-get update -qq && \
	  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $(PROGRAMS); \
	else echo "Some tests will skip. To run them: sudo apt-get install $(PROGRAMS)"; fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "Tolka needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/installed-test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/installed
