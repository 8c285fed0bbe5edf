# With a ROS distro sourced the environment sits on top of it; otherwise it brings its own rclpy.
PYTHON ?= python3
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin

# A distro's pytest plug-ins are written for the distro's pytest.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD := 1

# The tests start hundreds of processes, each of which would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-nodes test-system test-core test-offline kernels lint test-install test-train
.PHONY: test-extras test-distros test-robot test-oldest test-endurance generated environment lock

demo: kernels
	$(BIN)/tracking-nodes demo --live

# Tests of live nodes mostly wait, so they run side by side, and the others at a lower priority.
NODES := test/nodes
SYSTEM := test/cli/test_bench_live.py test/cli/test_demo.py test/install test/launch test/ros

test: environment
	@$(MAKE) --no-print-directory --jobs=2 --output-sync kernels lint $(ALSO)
	@$(MAKE) --no-print-directory --jobs=4 --output-sync test-nodes test-system test-core test-offline

test-nodes: environment
	$(BIN)/python -m pytest $(NODES)

test-system: environment
	$(BIN)/python -m pytest $(SYSTEM)

test-core: environment
	nice $(BIN)/python -m pytest test/core

test-offline: environment
	nice $(BIN)/python -m pytest $(addprefix --ignore=,$(NODES) $(SYSTEM) test/core)

kernels: environment
	$(BIN)/python tools/kernels.py

lint: environment
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/python -m mypy tools
	$(BIN)/lint-imports

# Downloads the package's dependencies again, so `test` runs it only with ALSO=test-install.
test-install: environment
	$(BIN)/python -m pytest test/install/check_pip_install.py

# The viewer and Dask, installed likewise. They are large, so CI leaves this out.
test-extras: environment
	$(BIN)/python -m pytest test/install/check_extras_install.py

# `test` with Jazzy's NumPy and OpenCV. numba's cache does not tell NumPy's versions apart, so
# the kernels are first compiled into a folder of their own, which shows that they can be.
OLDEST := --no-print-directory VENV=.venv-oldest LOCK=tools/oldest.lock

test-oldest:
	@NUMBA_CACHE_DIR=.venv-oldest/kernels $(MAKE) $(OLDEST) kernels
	@$(MAKE) $(OLDEST) test

# The robot install over Ubuntu 24.04's package versions, with its demo. It needs Python 3.11.
test-robot: environment
	$(BIN)/python -m pytest test/install/check_robot_install.py

# Whether the requirements resolve to wheels for each ROS distro, on x86-64 and on Arm.
test-distros: environment
	$(BIN)/python -m pytest test/install/check_distros.py

# Live tests that take minutes. Some have deadlines, so they want an idle machine.
test-endurance: kernels
	$(BIN)/python -m pytest $(wildcard test/endurance/check_*.py)

# PyTorch is large, so it gets an environment of its own, and CI leaves this out.
test-train:
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/pip install --quiet --editable ".[train,export,test]"
	.venv-train/bin/python -m pytest test/training/check_train.py test/training/check_export.py

# The launch files, and the tables of topics and parameters in docs/.
generated: environment
	$(BIN)/python tools/launch_files.py
	$(BIN)/python tools/doc_tables.py

environment:
	@$(PYTHON) tools/environment.py $(VENV) $(LOCK)

lock: environment
	for name in wheels oldest; do \
		$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-annotate \
			--custom-compile-command "make lock" tools/$$name.in --output-file tools/$$name.lock \
			|| exit; \
	done
