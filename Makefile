PYTHON ?= python3
BIN := .venv/bin
# pip compiles what it installs, but not an editable package.
COMPILE := $(BIN)/python -m compileall -q app
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo notebook test test-slow test-browser test-servers test-databases test-crashes test-cluster lint bench dist

.venv/.installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[report,sail]'
	$(COMPILE)
	touch $@

.venv/.installed-dev: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(COMPILE)
	touch $@ .venv/.installed

.venv/.installed-notebook: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[notebook]'
	$(COMPILE)
	touch $@ .venv/.installed

demo: .venv/.installed
	@sh examples/demo.sh

# Spark would otherwise listen on every address of the machine.
notebook: .venv/.installed-notebook
	SPARK_LOCAL_IP=$${SPARK_LOCAL_IP:-127.0.0.1} $(BIN)/jupyter lab notebooks

# Each of the two workers has one Spark session for all its tests.
test: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

# Needs Chromium, on PATH or named by $CHROMIUM.
test-browser: .venv/.installed-dev
	$(BIN)/pytest tests/browser

# Needs Debian's nginx and apache2-bin.
test-servers: .venv/.installed-dev
	$(BIN)/pytest tests/servers

# Needs Debian's postgresql and mariadb-server. The tests start servers of their own.
test-databases: .venv/.installed-dev
	TEST_ENGINE=sail $(BIN)/pytest tests/databases

# Kills each change to a store, and fills its disk, at every step.
test-crashes: .venv/.installed-dev
	STORE_CRASHES=all STORE_ENGINE=sail $(BIN)/pytest tests/store/test_crashes.py

# Needs Maven and micromamba, and fetches about 1 GB into ~/.cache/uniques-tests the first time.
test-cluster: .venv/.installed-dev
	$(BIN)/pytest tests/cluster

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/python benchmarks/run.py $(ARGS)

dist: .venv/.installed
	$(BIN)/python -m uniques.engines.bundle dist/uniques.zip
