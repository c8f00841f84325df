PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
NODE_READY := node_modules/.installed
ROS := build/ros
# These run once more with bounds and null checks in the kernels. They reach every running gear on every ground.
CHECKED_TESTS := tests/stored/test_trajectories.py tests/stored/test_stored_snapshots.py tests/world/test_world.py \
	tests/world/test_world_collisions.py

.PHONY: demo test lint pytest ros-test install-check install-floors install-wheel benchmark verification release

demo: $(READY)
	$(BIN)/grouser run demo --out runs/demo

test: lint pytest

lint: $(READY) $(NODE_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

pytest: $(READY)
	$(BIN)/pytest -n 2
	GROUSER_CHECKED=1 $(BIN)/pytest -n 2 $(CHECKED_TESTS)

# Each node and its client run in a network namespace that has only loopback. Where none can be made, the tests skip.
ros-test: $(READY) $(ROS)/.installed
	GROUSER_ROS_PYTHON=$(abspath $(ROS))/bin/python $(BIN)/pytest -rs tests/bridges/test_ros.py

$(ROS)/.installed: .ci/ros-requirements.txt | $(READY)
	$(BIN)/python -m venv --clear --without-pip $(ROS)
	$(BIN)/python -m pip --quiet --disable-pip-version-check --python $(ROS)/bin/python install --no-compile -r $<
	touch $@

install-check: install-floors install-wheel

install-floors install-wheel: $(READY)
	.ci/check-install $(@:install-%=%)

# For example: make benchmark AGAINST="HEAD efc70c4" ROWS="carrier world" ROUNDS=11
benchmark: $(READY)
	$(BIN)/python benchmarks/compare.py $(ROWS) --against $(AGAINST) --rounds $(or $(ROUNDS),7)

verification: $(READY)
	$(BIN)/python -m verification $(SUBJECTS)

# The last step before a release. From then on the tests fail if the sources change and the version does not.
release: $(READY)
	$(BIN)/python -c 'import grouser.files.version as v; print(f"{v.VERSION} {v.running_code()}")' >>tests/stored/releases.txt
	$(BIN)/pytest tests/stored/test_version.py

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@

# Node only checks the studio's front end. The studio does not need it.
$(NODE_READY): package.json package-lock.json
	npm ci --silent --no-audit --no-fund --ignore-scripts
	touch $@
