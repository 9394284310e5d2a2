BENCHES += bench-models
.PHONY: test-models test-models-docker test-real-model bench-models

test-models: $(READY) ## A whole AllocBench task under inspect eval, with a scripted model
	$(BIN)/pytest -m long tests/toolkit/integrations/inspect

test-models-docker: $(READY) ## A model's sandbox in Docker, with a scripted model (needs Docker)
	$(BIN)/pytest -m docker tests/toolkit/integrations/inspect

test-real-model: $(READY) .bench/small-model.gguf ## SmolLM2-135M under llama.cpp, on a game and an AllocBench task
	@scripts/tools.sh sandbox llama-server
	PATH="$$PATH:$(CURDIR)/.tools/bin" $(BIN)/pytest -m long -rP tests/integration/real_model

bench-models: $(READY) ## 16 trials at once, against the time that their provider takes
	$(BIN)/python perf/models.py

.bench/small-model.gguf:
	$(PYTHON) -m venv .bench/gguf
	.bench/gguf/bin/python -m pip install --quiet --no-compile gguf==0.19.0 huggingface_hub==2.8.0
	.bench/gguf/bin/python scripts/small_model.py $@
