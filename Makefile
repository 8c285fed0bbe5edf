# With a ROS distro sourced the environment sits on top of it; otherwise it brings its own rclpy.
PYTHON ?= python3
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin

# A distro's pytest plug-ins are written for the distro's pytest.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1

# The tests start hundreds of processes, each of which would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-live test-offline lint test-install test-train docs environment lock

demo: environment
	$(BIN)/tracking-nodes demo --live

# Tests of live nodes mostly wait, so the others run beside them, at a lower priority.
LIVE := test/cli/test_bench_live.py test/cli/test_demo.py test/install test/launch test/nodes test/ros

test: lint
	@$(MAKE) --no-print-directory --jobs=2 --output-sync test-live test-offline

test-live: environment
	$(BIN)/python -m pytest $(LIVE)

test-offline: environment
	nice $(BIN)/python -m pytest $(addprefix --ignore=,$(LIVE))

lint: environment
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -m mypy tools
	$(BIN)/lint-imports

# Downloads the package's dependencies again, so it is not part of `test`.
test-install: environment
	$(BIN)/python -m pytest test/install/check_pip_install.py

# PyTorch is large, so it gets an environment of its own, and CI leaves this out.
test-train:
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/pip install --quiet --editable ".[train,test]"
	.venv-train/bin/python -m pytest test/training/check_train.py

docs: environment
	$(BIN)/python tools/parameter_tables.py

environment:
	@$(PYTHON) tools/environment.py $(VENV)

lock:
	uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-annotate \
		--custom-compile-command "make lock" tools/wheels.in --output-file tools/wheels.lock
