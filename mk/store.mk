BENCHES += bench-startup bench-load bench-stall
.PHONY: bench-startup bench-load bench-stall test-faults

bench-startup: $(READY) ## `planproof chat`, --version and --help against a bare gRPC client, in CPU time
	$(BIN)/python perf/startup.py

bench-load: $(READY) ## 5,000 live 14x14 games against two bare gRPC hops and one durable commit
	$(BIN)/python perf/load.py

bench-stall: $(READY) ## Turns while the same process proves and plans, against turns while it is idle
	$(BIN)/python perf/stall.py

test-faults: $(READY) ## 200 games while replicas and PostgreSQL are killed, restarted and rolled (SEED=N)
	SEED=$(SEED) $(BIN)/python -m pytest -q -s -m long tests/services/sim/test_faults.py
