.PHONY: test-models test-models-docker

test-models: $(READY) ## A whole AllocBench task under inspect eval, with a scripted model
	$(BIN)/pytest -m long tests/toolkit/integrations/inspect

test-models-docker: $(READY) ## AllocBench under inspect eval with Docker as the sandbox (needs Docker and Compose)
	$(BIN)/pytest -m docker tests/toolkit/integrations/inspect
