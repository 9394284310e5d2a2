.PHONY: test-verifiers test-trl

test-verifiers: .bench/verifiers/.ready ## verifiers scores rollouts of a scripted model on loopback
	$(<D)/bin/pytest -q -m long --confcutdir tests/training tests/training/test_verifiers.py

test-trl: .bench/trl/.ready ## TRL's GRPO trainer makes one update of a tiny model, on CPU
	HF_HUB_DISABLE_TELEMETRY=1 $(<D)/bin/pytest -q -m long --confcutdir tests/training tests/training/test_trl.py

# verifiers pins mcp and openai against our other extras, and PyTorch is large, so each has an environment of its own.
.bench/verifiers/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --editable '.[verifiers]' pytest pytest-timeout
	@touch $@

.bench/trl/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --editable . torch==2.13.0 trl==1.20.0 pytest pytest-timeout
	@touch $@
