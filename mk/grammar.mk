BENCHES += bench-grammar

.PHONY: bench-grammar
bench-grammar: $(READY) ## Time the chat's grammar on ordinary and on hostile messages
	$(BIN)/python perf/grammar.py
