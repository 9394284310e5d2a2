PYTHON ?= python3
VENV ?= .venv
RUNS ?= runs
BIN := $(VENV)/bin
READY := $(VENV)/.ready
BENCHES := bench-turn

.DEFAULT_GOAL := help
.PHONY: help run test lint format protos bench bench-turn tools constraints clean

include $(wildcard mk/*.mk)

help: ## List these targets
	@grep -hE '^[a-zA-Z0-9_-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /|/' | awk -F'|' '{printf "  %-22s %s\n", $$1, $$2}'

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "planproof needs Python 3.11 or later: set PYTHON.")'
	@echo "Installing planproof into $(VENV) ..."
	@test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@touch $@

protos: $(READY) ## Write the stubs for protos/
	$(BIN)/python scripts/protos.py

bench-turn: $(READY) ## A chat turn against two bare gRPC hops and one durable commit
	$(BIN)/python benchmarks/turn.py
