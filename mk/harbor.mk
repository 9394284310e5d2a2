HARBOR ?= harbor
.PHONY: test-harbor

test-harbor: $(READY) ## Run the exported datasets under real Harbor (needs Docker and `harbor`)
	@mkdir -p $(RUNS)
	HARBOR=$(HARBOR) $(BIN)/python -m pytest -m harbor -v --basetemp $(RUNS)/test-harbor tests/harbor
