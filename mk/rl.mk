.PHONY: bench-batched train-example
BENCHES += bench-batched

# Jumanji brings JAX, so it has an environment of its own. It imports dm-tree without requiring it.
bench-batched: $(READY) .bench/jumanji/.ready ## The batched environment against CartPole and Jumanji's JobShop
	$(BIN)/python perf/batched.py .bench/jumanji/bin/python

train-example: $(READY) ## Train examples/train.py, and set it against triage on 200 test games through the chat
	OPENBLAS_NUM_THREADS=1 $(BIN)/python examples/train.py train $(RUNS)/policy
	$(BIN)/python perf/learning.py $(RUNS)/policy

.bench/jumanji/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile jumanji==1.1.2 jax==0.10.2 dm-tree
	@touch $@
