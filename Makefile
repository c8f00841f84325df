PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test install-check benchmark verification

demo: $(READY)
	$(BIN)/grouser run demo --out runs/demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

install-check: $(READY)
	.ci/check-install wheel

benchmark: $(READY)
	$(BIN)/python benchmarks/against_mujoco.py
	$(BIN)/python benchmarks/samples.py
	$(BIN)/python benchmarks/start_up.py

verification: $(READY)
	$(BIN)/python -m verification $(SUBJECTS)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e ".[dev]"
	touch $@
